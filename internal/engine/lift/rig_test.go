package lift

import (
	enc "encoding/binary"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	defaultMode = 0x3f0 // see [CompilersMode]
	codeBase    = 0x7_0000_1000
	lanes       = 64
	memorySize  = 4096
)

// lines returns a file's lines by number, without blanks and comments.
func lines(t *testing.T, file string) map[int]string {
	text, err := os.ReadFile(file)
	testenv.Check(t, err)
	all := map[int]string{}
	for i, line := range strings.Split(string(text), "\n") {
		if line != "" && line[0] != '#' {
			all[i+1] = line
		}
	}
	return all
}

// A program is code for one processor.
type program struct {
	gpu  *target.GPU
	code []byte
	*interp.Program
}

func newProgram(gpu *target.GPU, code []byte, mfma MFMA) program {
	p := program{gpu, code, interp.NewProgram(validated{NewSource(gpu, codeBase, code).WithMFMA(mfma)})}
	p.Count()
	return p
}

// wideSets are the instruction sets for waves of 64 lanes, which most tests take for granted.
var wideSets = slices.DeleteFunc(target.InstructionSets(), func(g *target.GPU) bool { return g.Lanes != lanes })

// assembleFor returns each text's programs: one for each processor that has all of its instructions,
// which semicolons separate.
func assembleFor(t *testing.T, gpus []*target.GPU, texts ...string) [][]program {
	t.Helper()
	testenv.Tool(t, llvmmc.Tool)
	programs := make([][]program, len(texts))
	for _, gpu := range gpus {
		codes, err := llvmmc.Assemble(gpu, strings.Split(strings.Join(texts, ";"), ";"))
		testenv.Check(t, err)
		for i, text := range texts {
			own := codes[:1+strings.Count(text, ";")]
			codes = codes[len(own):]
			if words, raw := strings.CutPrefix(text, ".long "); raw {
				own = [][]byte{parseWords(t, words)}
			}
			if !slices.ContainsFunc(own, func(code []byte) bool { return len(code) == 0 }) {
				code := slices.Concat(own...)
				programs[i] = append(programs[i], newProgram(gpu, code, ExactMFMA))
			}
		}
	}
	return programs
}

// parseWords returns the code that some numbers spell out.
func parseWords(t *testing.T, words string) (code []byte) {
	t.Helper()
	for word := range strings.FieldsSeq(words) {
		n, err := strconv.ParseUint(word, 0, 32)
		testenv.Check(t, err)
		code = enc.LittleEndian.AppendUint32(code, uint32(n))
	}
	return code
}

// assemble is like assembleFor, with wide waves. Each text must have a program.
func assemble(t *testing.T, texts ...string) [][]program {
	t.Helper()
	programs := assembleFor(t, wideSets, texts...)
	for i, p := range programs {
		if len(p) == 0 {
			t.Errorf("LLVM refuses %q", texts[i])
		}
	}
	if t.Failed() {
		t.FailNow()
	}
	return programs
}

// onePerGeneration keeps the first program of each.
func onePerGeneration(programs []program) []program {
	sameGeneration := func(a, b program) bool { return a.gpu.Generation == b.gpu.Generation }
	return slices.CompactFunc(slices.Clone(programs), sameGeneration)
}

// A rig is one wave on the interpreter, with some memory of each kind.
type rig struct {
	wave.Wave
	memory  *vm.Mapping
	view    vm.View
	machine interp.Machine
}

func newRig(t *testing.T) *rig {
	root := vm.NewRoot()
	memory, err := root.Allocate(memorySize, vm.Device)
	testenv.Check(t, err)
	var spaces vm.Registry
	snapshot, err := spaces.Snapshot(spaces.Register(root))
	testenv.Check(t, err)
	r := &rig{memory: memory}
	r.Vector = new(wave.VectorFile)
	r.LDS, r.Scratch = make([]byte, memorySize), make([]byte, memorySize)
	r.Scalar[wave.Mode] = defaultMode
	r.SetPair(wave.Exec, ^uint64(0))
	r.view.Enter(snapshot)
	t.Cleanup(func() {
		r.view.Leave()
		r.view.Close()
		root.Close()
	})
	return r
}

func (r *rig) run(p program) wave.Stop {
	r.PC = codeBase
	stop := r.machine.Run(p.Program, &r.Wave, &r.view, 100)
	for label := range p.Executed() {
		for mnemonic := range strings.SplitSeq(label.Name, " :: ") {
			executed[mnemonic] = true
		}
	}
	return stop
}

// complete runs a program that must reach its end.
func (r *rig) complete(t *testing.T, p program) {
	t.Helper()
	if stop := r.run(p); stop != wave.Left {
		t.Fatalf("stopped as %v: %+v", stop, r.Fault)
	}
}

func (r *rig) setLane(reg ir.Reg, lane int, x uint64) {
	r.Vector[reg][lane], r.Vector[reg+1][lane] = uint32(x), uint32(x>>32)
}

func (r *rig) lane(reg ir.Reg, lane int) uint64 {
	return uint64(r.Vector[reg][lane]) | uint64(r.Vector[reg+1][lane])<<32
}
