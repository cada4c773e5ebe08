package lift

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A waveProduct is what the name of one says, on one processor.
type waveProduct struct {
	gpu            *target.GPU
	mnemonic       string
	sum, a, b      string // types
	depth          int
	sparse, second bool // second is the other sign of integers, half of a register, or set of indices
}

// The layouts are those of AMD's matrix calculator: each digit is a bit of k, from the lowest. It goes to
// that bit of the item's number, or with a and b to the lanes' bits 4 and 5.
// A sparse A has a k for each that it stores.
var fragmentLayouts = map[string]string{
	"32 16x16": "01a2", "32 8x16": "012a", "32 4x16": "012a", "32 4x32": "0123a",
	"64 16x16": "01ab", "64 8x16": "01ba", "64 4x16": "012a", "64 4x32": "012ba",
	"32 16x32 B": "012a3", "32 8x32 B": "0123a", "32 4x32 B": "0123a", "32 4x64 B": "01234a",
	"64 16x32 B": "012ab", "64 8x32 B": "012ba", "64 4x32 B": "012ba", "64 4x64 B": "0123ba",
}

func bitsNamed(name string) int { return numberIn(strings.TrimLeft(name, "bfpiu"), 0) }

// places returns the lanes that hold element k of row or column 0, its item, and how many items a lane has.
func (w waveProduct) places(depth, k int, kind string) (groups []int, item, items int) {
	if w.gpu.Matrix == target.RDNA3 {
		return []int{0, 16}, k, depth // in a wave of 64, the other lanes are not read
	}
	lane, items := 0, 1
	for i, to := range fragmentLayouts[fmt.Sprintf("%d %dx%d%s", w.gpu.Lanes, bitsNamed(w.a), depth, kind)] {
		if bit := k >> i & 1; to >= 'a' {
			lane |= bit << (4 + to - 'a')
		} else {
			item |= bit << (to - '0')
			items *= 2
		}
	}
	return []int{lane}, item, items
}

// sumPlace returns the lane of column 0 of a row of D, and its item.
func (w waveProduct) sumPlace(row int) (lane, item int) {
	switch groups := w.gpu.Lanes / 16; {
	case w.gpu.Matrix == target.RDNA3 && bitsNamed(w.sum) == 16:
		return row % groups * 16, row/groups*2 + int(one[int64](w.second))
	case w.gpu.Matrix == target.RDNA3:
		return row % groups * 16, row / groups
	case groups == 2:
		return row / 8 * 16, row % 8
	}
	return row/4%2*32 + row/8*16, row % 4
}

// shapes returns the depths of A and B as they are stored, and the mark of B's layout.
func (w waveProduct) shapes() (a, b int, kind string) {
	if w.sparse {
		return w.depth / 2, w.depth, " B"
	}
	return w.depth, w.depth, ""
}

const rowsAt, columnsAt, placesAt = 16, 32, 48

func (w waveProduct) text() string {
	depthA, depthB, kind := w.shapes()
	_, _, itemsA := w.places(depthA, 0, "")
	_, _, itemsB := w.places(depthB, 0, kind)
	_, last := w.sumPlace(15)
	d := registers("v", 0, (last+1)*bitsNamed(w.sum))
	a, b := registers("v", rowsAt, itemsA*bitsNamed(w.a)), registers("v", columnsAt, itemsB*bitsNamed(w.a))
	text := fmt.Sprintf("%s %s, %s, %s, ", w.mnemonic, d, a, b)
	if w.sparse {
		d = fmt.Sprint("v", placesAt, strings.Repeat(" index_key:1", int(one[int64](w.second && itemsA < 16))))
	}
	switch {
	case !w.second:
	case w.sum == "i32":
		d += " neg_lo:[1,0,0]"
		if w.gpu.Matrix == target.RDNA3 { // bits that the hardware ignores, as Tensile sets them
			d = strings.Replace(d, "[1,0,0]", "[1,0,1] neg_hi:[1,1,1]", 1)
		}
	case w.gpu.Matrix == target.RDNA3 && w.sum != "f32":
		d += " op_sel:[0,0,1]"
	}
	return text + d
}

// value returns what a code stands for. An integer's is signed, and may be longer than its type.
func (w waveProduct) value(name string, code uint32) float64 {
	if name[0] == 'i' {
		return float64(int32(code))
	}
	return typeNamed(name, w.gpu).value(code)
}

// A dotModel adds the products of a row and a column to c.
type dotModel func(a, b []float64, c float64) float64

// check draws the elements of A, B and C, which are operands 0 to 2.
func (w waveProduct) check(
	t *testing.T, r *rig, p program, rng *rand.Rand, draw func(operand int) uint32, model dotModel,
) {
	depthA, depthB, kind := w.shapes()
	put := func(at ir.Reg, name string, depth int, kind string, i, k int, code uint32) float64 {
		groups, item, _ := w.places(depth, k, kind)
		for _, group := range groups {
			r.setItem(at, group+i, bitsNamed(name), item, code)
		}
		return w.value(name, code)
	}
	var a, b [16][]float64
	var meets [16][]int // the k of each element of A
	for i := range 16 {
		for k := range depthB {
			b[i] = append(b[i], put(columnsAt, w.b, depthB, kind, i, k, draw(1)))
		}
		for stored := range depthA {
			k := stored
			if w.sparse {
				k = stored*2 + rng.IntN(2)
				groups, item, items := w.places(depthA, stored, "")
				r.setItem(placesAt, groups[0]+i, 2, (item+items*int(one[int64](w.second)))%16, uint32(k%4))
			}
			a[i] = append(a[i], put(rowsAt, w.a, depthA, "", i, stored, draw(0)))
			meets[i] = append(meets[i], k)
		}
	}
	var want [16 * 16]float64
	for e := range want {
		i, j, c := e/16, e%16, draw(2)
		lane, item := w.sumPlace(i)
		r.setItem(0, lane+j, bitsNamed(w.sum), item, c)
		want[e] = model(a[i], tabulate(depthA, func(k int) float64 { return b[j][meets[i][k]] }), w.value(w.sum, c))
	}
	r.complete(t, p)
	for e, want := range want {
		lane, item := w.sumPlace(e / 16)
		if got := w.value(w.sum, r.item(0, lane+e%16, bitsNamed(w.sum), item)); canonical(got) != canonical(want) {
			t.Fatalf("%s on %s: D[%d][%d] is %x, want %x", w.text(), w.gpu.InstructionSet(), e/16, e%16, got, want)
		}
	}
}

// eachWaveProduct visits every product of both families, in both sizes of wave, with a suffix to its text.
func eachWaveProduct(t *testing.T, suffix func(waveProduct) string, visit func(waveProduct, program)) {
	for _, gpu := range append(target.GFX1100.WaveSizes(), target.GFX1201.WaveSizes()...) {
		var all []waveProduct
		var texts []string
		for _, m := range matching(`^v_(wmma|swmmac)_(\w+)_16x16x(\d+)_([a-z]+\d+)_?(\w*)$`) {
			w := waveProduct{
				gpu: gpu, mnemonic: m[0], sparse: m[1] == "swmmac",
				sum: m[2], depth: numberIn(m[3], 0), a: m[4], b: m[5],
			}
			if w.b == "" {
				w.b = w.a
			}
			for _, w.second = range []bool{false, true} {
				if gpu.Matrix == target.RDNA4 || w.depth == 16 && m[5] == "" {
					all, texts = append(all, w), append(texts, w.text()+suffix(w))
				}
			}
		}
		for i, programs := range assembleFor(t, []*target.GPU{gpu}, texts...) {
			if programs == nil {
				t.Fatalf("LLVM refuses %q for %s", texts[i], gpu.InstructionSet())
			}
			visit(all[i], programs[0])
		}
	}
}

func noSuffix(waveProduct) string { return "" }

func plainSum(a, b []float64, c float64) float64 {
	for k := range a {
		c += a[k] * b[k]
	}
	return c
}

// Small integers keep every chain of sums exact, in every type.
func TestWaveMatrixProducts(t *testing.T) {
	r, rng := newRig(t), rand.New(rand.NewPCG(21, 22))
	eachWaveProduct(t, noSuffix, func(w waveProduct, p program) {
		draw := func(operand int) uint32 {
			x := rng.IntN([]int{3, 3, 20}[operand])
			switch {
			case w.sum != "i32":
				return typeNamed([]string{w.a, w.b, w.sum}[operand], w.gpu).code(float64(x - 1))
			case operand == 0 && w.second:
				return uint32(x - 1)
			}
			return uint32(x)
		}
		w.check(t, r, newProgram(p.gpu, p.code, FastMFMA), rng, draw, plainSum)
	})
}

func TestWaveMatrixProductsSaturateAtEachStep(t *testing.T) {
	r, rng := newRig(t), rand.New(rand.NewPCG(23, 24))
	clamp := func(w waveProduct) string { return map[string]string{"i32": " clamp"}[w.sum] }
	eachWaveProduct(t, clamp, func(w waveProduct, p program) {
		if w.sum != "i32" || !w.second {
			return
		}
		draw := func(operand int) uint32 {
			return uint32([]int{rng.IntN(16) - 8, rng.IntN(16), 1<<31 + rng.IntN(200) - 100}[operand])
		}
		w.check(t, r, p, rng, draw, func(a, b []float64, c float64) float64 {
			step := map[target.MatrixCore]int{target.RDNA3: 16 / bitsNamed(w.a), target.RDNA4: len(a) / 2}[w.gpu.Matrix]
			for k := 0; k < len(a); k += step {
				c = min(max(plainSum(a[k:k+step], b[k:k+step], c), math.MinInt32), math.MaxInt32)
			}
			return c
		})
	})
}
