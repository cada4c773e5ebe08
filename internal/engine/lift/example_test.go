package lift

import (
	"cmp"
	enc "encoding/binary"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
)

// TestWorkedExamples runs testdata/examples, whose README gives the notation.
func TestWorkedExamples(t *testing.T) {
	files, _ := filepath.Glob("testdata/examples/*.txt")
	var names, texts, filters []string
	var examples [][]string
	for _, file := range files {
		all := lines(t, file)
		for _, n := range slices.Sorted(maps.Keys(all)) {
			parts := strings.Split(all[n], " | ")
			if len(parts) != 3 {
				t.Fatalf("%s:%d: an example has three parts", file, n)
			}
			names = append(names, fmt.Sprintf("%s:%d", filepath.Base(file), n))
			m := onlyOn.FindStringSubmatch(parts[0])
			filters = append(filters, m[1])
			texts = append(texts, m[2])
			examples = append(examples, parts)
		}
	}
	r := newRig(t)
	for i, programs := range assembleFor(t, target.InstructionSets(), texts...) {
		t.Run(names[i], func(t *testing.T) {
			programs = slices.DeleteFunc(programs, func(p program) bool { return !admits(filters[i], p.gpu) })
			if len(programs) == 0 {
				t.Fatalf("LLVM refuses %q", texts[i])
			}
			for _, p := range programs {
				for scc := range uint32(2) {
					checkExample(t, r, p, scc, examples[i])
				}
			}
		})
	}
}

var onlyOn = regexp.MustCompile(`^(?:\[([\w ]+)\] )?(.*)`)

func admits(filter string, gpu *target.GPU) bool {
	if !strings.Contains(filter, "wave32") {
		filter += " wave64"
	}
	is := []string{fmt.Sprint("gfx", gpu.Generation), fmt.Sprint("wave", gpu.Lanes), strings.ToLower(gpu.Brand)}
	is = append(is, map[target.MatrixCore]string{target.CDNA2: "cdna2", target.CDNA3: "cdna3"}[gpu.Matrix])
	return !slices.ContainsFunc(strings.Fields(filter), func(word string) bool { return !slices.Contains(is, word) })
}

func checkExample(t *testing.T, r *rig, p program, scc uint32, example []string) {
	given, want := example[1], example[2]
	got := state{&r.Wave, r.memory.Bytes, uint64(r.memory.Addr), p.gpu.Lanes}
	got.reset(scc)
	got.assign(t, given)

	expected := got.clone()
	expected.PC = codeBase + uint64(len(p.code))
	want, wantStop, stops := strings.Cut(want, "stop:")
	expected.assign(t, want)

	stop := r.run(p)
	outcome := fmt.Sprintf("%v %d", stop, r.Payload)
	if stop == wave.Faulted {
		outcome = fmt.Sprintf("%s: %v", outcome, r.Fault.Err)
	}
	switch {
	case stops && !strings.HasPrefix(outcome, strings.TrimSpace(wantStop)) && !strings.HasSuffix(outcome, wantStop),
		!stops && stop != wave.Left:
		t.Fatalf("%s on %s: %s", example[0], p.gpu, outcome)
	case !stops && got.PC != expected.PC:
		t.Fatalf("%s on %s: went to %#x, want %#x", example[0], p.gpu, got.PC, expected.PC)
	}
	if difference := got.compare(expected); difference != "" {
		t.Fatalf("%s on %s: %s", example[0], p.gpu, difference)
	}
}

// state is all that an example can set or see.
type state struct {
	*wave.Wave
	memory  []byte
	address uint64
	lanes   int
}

const junk = 0xdeadbeef

func (s state) reset(scc uint32) {
	for i := range s.Scalar {
		s.Scalar[i] = junk
	}
	s.Scalar[wave.SCC] = scc
	s.Scalar[wave.Mode] = defaultMode
	s.Payload = 0
	s.SetPair(wave.Exec, math.MaxUint64)
	junkRegister := wave.Register(slices.Repeat([]uint32{junk}, lanes))
	for i := range s.Vector {
		s.Vector[i] = junkRegister
	}
	for i := range memorySize {
		s.memory[i], s.LDS[i], s.Scratch[i] = byte(i), byte(i), 0
	}
}

func (s state) clone() state {
	w := *s.Wave
	w.Vector = new(*w.Vector)
	w.LDS, w.Scratch = slices.Clone(w.LDS), slices.Clone(w.Scratch)
	return state{&w, slices.Clone(s.memory), s.address, s.lanes}
}

func (s state) compare(want state) string {
	for i, x := range s.Scalar {
		if x != want.Scalar[i] {
			return fmt.Sprintf("scalar register %d is %#x, want %#x", i, x, want.Scalar[i])
		}
	}
	for i := range s.Vector {
		if s.Vector[i] != want.Vector[i] {
			return fmt.Sprintf("vector register %d is\n%x, want\n%x", i, s.Vector[i], want.Vector[i])
		}
	}
	for name, pair := range map[string][2][]byte{
		"mem": {s.memory, want.memory}, "lds": {s.LDS, want.LDS}, "scratch": {s.Scratch, want.Scratch},
	} {
		for i := 0; i < memorySize; i += 4 {
			if x, y := enc.LittleEndian.Uint32(pair[0][i:]), enc.LittleEndian.Uint32(pair[1][i:]); x != y {
				return fmt.Sprintf("%s[%d] is %#x, want %#x", name, i, x, y)
			}
		}
	}
	return ""
}

var (
	assignment = regexp.MustCompile(`^([a-z_]+)(\d*)(?:\[([^]:]+)(:\d+)?])?=(.+)$`)
	scalars    = map[string]int{
		"s": 0, "vcc": int(wave.VCC), "exec": int(wave.Exec), "m": int(wave.M0),
		"scc": int(wave.SCC), "mode": int(wave.Mode), "wave": int(wave.Index), "cu": int(wave.ComputeUnit),
		"arrivals": int(wave.Arrivals),
	}
)

func (s state) assign(t *testing.T, assignments string) {
	for text := range strings.FieldsSeq(strings.TrimSuffix(strings.TrimSpace(assignments), "-")) {
		m := assignment.FindStringSubmatch(text)
		if m == nil {
			t.Fatalf("bad assignment %q", text)
		}
		name, wide := m[1], m[4] != "" || m[1] == "vcc" || m[1] == "exec"
		call, err := parser.ParseExpr("f(" + cmp.Or(m[2], m[3], "0") + "," + m[5] + ")")
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		exprs := call.(*ast.CallExpr).Args
		for lane := range s.lanes {
			names := map[string]int64{"lane": int64(lane), "mem": int64(s.address), "pc": codeBase, "junk": junk}
			var dwords []uint32
			for _, e := range exprs[1:] {
				x := evaluate(t, e, names)
				dwords = append(dwords, uint32(x))
				if wide {
					dwords = append(dwords, uint32(x>>32))
				}
				if name == "pc" {
					s.PC = uint64(x)
				}
			}
			s.put(t, name, int(evaluate(t, exprs[0], names)), lane, dwords)
		}
	}
}

func (s state) put(t *testing.T, name string, at, lane int, dwords []uint32) {
	for i, x := range dwords {
		switch first, isScalar := scalars[name]; {
		case isScalar:
			s.Scalar[first+at+i] = x
		case name == "v":
			s.Vector[at+i][lane] = x
		case name == "a":
			s.Vector[int(wave.FirstAGPR)+at+i][lane] = x
		case name == "mem":
			enc.LittleEndian.PutUint32(s.memory[at+4*i:], x)
		case name == "lds":
			enc.LittleEndian.PutUint32(s.LDS[at+4*i:], x)
		case name == "scratch":
			enc.LittleEndian.PutUint32(s.Scratch[(at+4*i)*s.lanes+4*lane:], x)
		case name != "pc":
			t.Fatalf("nothing is named %s", name)
		}
	}
}

func evaluate(t *testing.T, e ast.Expr, names map[string]int64) int64 {
	switch e := e.(type) {
	case *ast.BasicLit:
		if x, err := strconv.ParseUint(e.Value, 0, 64); err == nil {
			return int64(x)
		}
	case *ast.Ident:
		if x, ok := names[e.Name]; ok {
			return x
		}
	case *ast.ParenExpr:
		return evaluate(t, e.X, names)
	case *ast.UnaryExpr:
		return operators[e.Op](0, evaluate(t, e.X, names))
	case *ast.BinaryExpr:
		return operators[e.Op](evaluate(t, e.X, names), evaluate(t, e.Y, names))
	case *ast.CallExpr:
		return evaluateCall(t, e, names)
	}
	t.Fatalf("cannot evaluate %v", e)
	return 0
}

func evaluateCall(t *testing.T, call *ast.CallExpr, names map[string]int64) int64 {
	name, first := call.Fun.(*ast.Ident).Name, call.Args[0]
	if name == "when" {
		return evaluate(t, call.Args[2-evaluate(t, first, names)], names)
	}
	x, err := strconv.ParseFloat(types.ExprString(first), 64)
	testenv.Check(t, err)
	return map[string]int64{
		"f16": int64(halfOf(x)), "f32": int64(math.Float32bits(float32(x))), "f64": int64(math.Float64bits(x)),
	}[name]
}

var operators = map[token.Token]func(a, b int64) int64{
	token.ADD: func(a, b int64) int64 { return a + b },
	token.SUB: func(a, b int64) int64 { return a - b },
	token.MUL: func(a, b int64) int64 { return a * b },
	token.QUO: func(a, b int64) int64 { return a / b },
	token.REM: func(a, b int64) int64 { return a % b },
	token.AND: func(a, b int64) int64 { return a & b },
	token.OR:  func(a, b int64) int64 { return a | b },
	token.XOR: func(a, b int64) int64 { return a ^ b },
	token.SHL: func(a, b int64) int64 { return a << b },
	token.SHR: func(a, b int64) int64 { return a >> b },
	token.LSS: func(a, b int64) int64 { return one[int64](a < b) },
	token.EQL: func(a, b int64) int64 { return one[int64](a == b) },
}
