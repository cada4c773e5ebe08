package lift

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/wave"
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
	operands := []string{operandText[R](file, 0), operandText[A](file, 2), operandText[B](file, 4), operandText[C](file, 6)}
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

func sweep(t *testing.T, oracles ...oracle) {
	var texts []string
	for _, o := range oracles {
		texts = append(texts, o.text)
	}
	r := newRig(t)
	for i, programs := range assemble(t, texts...) {
		o, rng := oracles[i], rand.New(rand.NewPCG(3, uint64(i)))
		t.Run(strings.Fields(o.text)[0], func(t *testing.T) {
			for range 32 {
				var sources [lanes][3]uint64
				for lane := range sources {
					for j, draw := range o.draws {
						sources[lane][j] = draw(rng)
					}
				}
				o.run(t, r, programs[0], &sources)
			}
		})
	}
}

func (o oracle) run(t *testing.T, r *rig, p program, sources *[lanes][3]uint64) {
	verify := func(x [3]uint64, result uint64) {
		if complaint := o.check(x, result, r.Scalar[wave.SCC] != 0); complaint != "" {
			t.Fatalf("%s of %#x: %s", o.text, x[:len(o.draws)], complaint)
		}
	}
	r.Scalar[wave.Mode] = defaultMode | o.rounding
	if o.scalar {
		for i, x := range sources {
			scc := uint32(i % 2)
			r.Scalar[wave.SCC] = scc
			for j, bits := range []uint64{0, x[0], x[1]} {
				r.SetPair(ir.Reg(2*j), bits)
			}
			r.complete(t, p)
			if verify(x, r.Pair(0)); !o.setsSCC && r.Scalar[wave.SCC] != scc {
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
