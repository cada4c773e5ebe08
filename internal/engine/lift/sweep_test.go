package lift

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// An oracle is an instruction and a Go function that must agree with it, on
// edge values and random ones. Sources are in registers 2, 4 and 6, and the
// result in 0.
type oracle struct {
	text            string
	scalar, setsSCC bool
	rounding        uint32 // the low bits of MODE
	draws           []func(*rand.Rand) uint64
	// check returns a complaint, or "".
	check func(sources [3]uint64, result uint64, scc bool) string
}

func operandText[T number](file byte, reg int) string {
	switch bitsIn[T]() {
	case 8:
		return "s[0:1]"
	case 64:
		return fmt.Sprintf("%c[%d:%d]", file, reg, reg+1)
	}
	return fmt.Sprintf("%c%d", file, reg)
}

// newOracle takes a mnemonic, which modifiers may follow.
func newOracle[A, B, C, R number](name string, arity int, f func(A, B, C) R) oracle {
	mnemonic, modifiers, _ := strings.Cut(name, " ")
	file := name[0]
	operands := []string{
		operandText[R](file, 0), operandText[A](file, 2), operandText[B](file, 4), operandText[C](file, 6),
	}
	return oracle{
		text:   mnemonic + " " + strings.Join(operands[:1+arity], ", ") + " " + modifiers,
		scalar: file == 's',
		draws:  []func(*rand.Rand) uint64{draw[A], draw[B], draw[C]}[:arity],
		check: func(x [3]uint64, result uint64, _ bool) string {
			got, want := fromBits[R](result), f(fromBits[A](x[0]), fromBits[B](x[1]), fromBits[C](x[2]))
			if canonical(got) != canonical(want) {
				return fmt.Sprintf("got %v (%#x), want %v", got, result, want)
			}
			return ""
		},
	}
}

func like1[A, R number](name string, f func(A) R) oracle {
	return newOracle(name, 1, func(a, _, _ A) R { return f(a) })
}

func like2[A, B, R number](name string, f func(A, B) R) oracle {
	return newOracle(name, 2, func(a A, b, _ B) R { return f(a, b) })
}

func like3[A, B, C, R number](name string, f func(A, B, C) R) oracle { return newOracle(name, 3, f) }

// withSCC says what a scalar operation leaves in SCC. Without it, SCC must not change.
func (o oracle) withSCC(want func(sources [3]uint64, result uint64) bool) oracle {
	check := o.check
	o.setsSCC = true
	o.check = func(x [3]uint64, result uint64, scc bool) string {
		if scc != want(x, result) {
			return fmt.Sprintf("SCC is %t", scc)
		}
		return check(x, result, scc)
	}
	return o
}

// twins returns the forms in which RDNA may have the same operation: on scalars, as half of a dual instruction,
// or without a result beside EXEC.
func (o oracle) twins() []oracle {
	if !strings.HasPrefix(o.text, "v_") || strings.Contains(o.text, ";") {
		return nil
	}
	name, operands, _ := strings.Cut(o.text[len("v_"):], " ")
	_, sources, _ := strings.Cut(operands, ", ")
	onScalars := regexp.MustCompile(`\bv(\d|\[)`).ReplaceAllString(operands, "s$1")
	twin := func(text string, scalar bool) oracle {
		return oracle{text, scalar, false, o.rounding, o.draws, o.check}
	}
	switch {
	case strings.HasPrefix(name, "cmpx"):
		return []oracle{twin("v_"+name+" "+sources+"; s_mov_b64 s[0:1], exec", false)}
	case strings.HasPrefix(name, "cmp"):
		_, sources, _ = strings.Cut(onScalars, ", ")
		compare := twin("s_"+name+" "+sources+"; s_cselect_b64 s[0:1], 1, 0", true)
		compare.setsSCC = true
		return []oracle{compare}[:one[int64](strings.HasSuffix(name, "_f16") || strings.HasSuffix(name, "_f32"))]
	case !strings.Contains(name, "_f"):
		return []oracle{twin("v_dual_mov_b32 v11, v11 :: v_dual_"+name+" "+operands, false)}
	}
	return []oracle{
		twin("v_dual_mov_b32 v11, v11 :: v_dual_"+name+" "+operands, false),
		twin("s_"+name+" "+onScalars, true), twin("v_s_"+name+" "+onScalars, true),
	}
}

func sweep(t *testing.T, oracles ...oracle) {
	var texts, twinTexts []string
	var twins []oracle
	for _, o := range oracles {
		texts = append(texts, o.text)
		for _, twin := range o.twins() {
			twins, twinTexts = append(twins, twin), append(twinTexts, twin.text)
		}
	}
	r, radeons := newRig(t), []*target.GPU{target.GFX1150, target.GFX1201}
	for i, programs := range assemble(t, texts...) {
		oracles[i].sweep(t, r, programs, uint64(i))
	}
	for i, programs := range assembleFor(t, slices.Concat(wideSets[len(wideSets)-len(radeons):], radeons), twinTexts...) {
		twins[i].sweep(t, r, programs, uint64(i))
	}
}

// For RDNA, LLVM takes these names for operations that are signed only if a modifier says so.
var signedDot = regexp.MustCompile(`^v_dot[48]_i32_i[48] `)

// sweep tries the first program hardest, since the others share its meaning if their names are right.
func (o oracle) sweep(t *testing.T, r *rig, programs []program, seed uint64) {
	rng := rand.New(rand.NewPCG(3, seed))
	for i, p := range onePerGeneration(programs) {
		if p.gpu.Generation != target.GFX9 && signedDot.MatchString(o.text) {
			continue
		}
		t.Run(strings.Fields(o.text)[0], func(t *testing.T) {
			for range 4 + 28*one[int64](i == 0) {
				sources := make([][3]uint64, p.gpu.Lanes)
				for lane := range sources {
					for j, draw := range o.draws {
						sources[lane][j] = draw(rng)
					}
				}
				o.run(t, r, p, sources)
			}
		})
	}
}

func (o oracle) run(t *testing.T, r *rig, p program, sources [][3]uint64) {
	verify := func(x [3]uint64, result uint64) {
		if complaint := o.check(x, result, r.Scalar[wave.SCC] != 0); complaint != "" {
			t.Fatalf("%s on %v of %#x: %s", o.text, p.gpu, x[:len(o.draws)], complaint)
		}
	}
	r.Scalar[wave.Mode] = defaultMode | o.rounding
	if o.scalar {
		for i, x := range sources {
			scc := uint32(i % 2)
			r.Scalar[wave.SCC] = scc
			for j, bits := range []uint64{0, x[0], x[1], x[2]} {
				r.SetPair(ir.Reg(2*j), bits)
			}
			r.complete(t, p)
			verify(x, r.Pair(0))
			if !o.setsSCC && r.Scalar[wave.SCC] != scc {
				t.Fatalf("%s changed SCC", o.text)
			}
		}
		return
	}
	for lane, x := range sources {
		for j, bits := range x {
			r.setLane(ir.Reg(2+2*j), lane, bits)
		}
	}
	r.SetPair(wave.Exec, ^uint64(0))
	r.complete(t, p)
	if strings.HasPrefix(o.text, "v_cmpx") && r.Pair(wave.Exec) != r.Pair(0) {
		t.Fatalf("%s wrote %#x, but made EXEC %#x", o.text, r.Pair(0), r.Pair(wave.Exec))
	}
	for lane, x := range sources {
		if strings.HasPrefix(o.text, "v_cmp") {
			verify(x, r.Pair(0)>>lane&1)
		} else {
			verify(x, r.lane(0, lane))
		}
	}
}
