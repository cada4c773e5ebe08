//go:build full

package test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/test/cgen"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first generated program")
	programs  = flag.Uint64("programs", 1, "how many programs to generate")
	optLevels = flag.String("levels", testenv.Extent("-O3", "-O0,-O1,-O3"),
		"the optimisation levels of generated programs")
)

const (
	generatedFunctions = 50
	generatedItems     = 100 // the second wave is partial
)

func TestGeneratedPrograms(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "ld.lld-22")
	l := hsaLauncher(t)
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			name := fmt.Sprint("generated-", seed)
			source, input := inModule("build", "test", name+".c"), generatedInput(seed)
			testenv.Check(t, os.MkdirAll(filepath.Dir(source), 0o755))
			testenv.Check(t, os.WriteFile(source, []byte(cgen.Program(seed, generatedFunctions)), 0o644))
			want := resultsOnHost(t, name, source, input)
			onEachTarget(t, func(t *testing.T, gpu *target.GPU) {
				for level := range strings.SplitSeq(*optLevels, ",") {
					t.Run(level[1:], func(t *testing.T) {
						object := compileForGPU(t, name, source, gpu, level)
						onEachEngine(t, func(t *testing.T, engine string) {
							checkGenerated(t, l, object, input, want, "--gpu", gpu.Name, "--engine", engine)
						})
					})
				}
			})
		})
	}
}

// generatedInput has numbers of every length, and runs of ones and zeros.
func generatedInput(seed uint64) []uint64 {
	random := rand.New(rand.NewPCG(seed, 1))
	input := []uint64{random.Uint64()}
	for range 2 * generatedItems {
		x, n := random.Uint64(), random.IntN(64)
		input = append(input, []uint64{x, x, x >> n, -(x >> n), x << n, 1 << n}[random.IntN(6)])
	}
	return input
}

func compileGenerated(t *testing.T, name, compiler, source string, flags ...string) string {
	t.Helper()
	flags = append(flags, "-w", "-ffp-contract=off", fmt.Sprint("-DITEMS=", generatedItems))
	return build(t, name, compiler, source, flags...)
}

func compileForGPU(t *testing.T, name, source string, gpu *target.GPU, level string) string {
	t.Helper()
	object := fmt.Sprintf("%s-%v-%d%s.co", name, gpu, gpu.Lanes, level)
	return compileGenerated(t, object, "clang-22", source, level,
		"--target=amdgcn-amd-amdhsa", "-mcpu="+gpu.Name, waveSizeFlag(gpu.Lanes),
		"-nogpulib", "-fno-math-errno", "-mllvm", "-amdgpu-codegenprepare-mul24=0")
}

// resultsOnHost uses another compiler than the GPU's, and its sanitizer shows that the program is well defined.
func resultsOnHost(t *testing.T, name, source string, input []uint64) []uint64 {
	t.Helper()
	program := compileGenerated(t, name+"-host", "gcc", source,
		"-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error", "-lm")
	stdin, err := binary.Append(nil, binary.LittleEndian, input)
	testenv.Check(t, err)
	results := make([]uint64, generatedFunctions*generatedItems)
	_, err = binary.Decode(testenv.Run(t, stdin, program), binary.LittleEndian, results)
	testenv.Check(t, err)
	return results
}

func checkGenerated(t *testing.T, l launcher, object string, input, want []uint64, flags ...string) {
	t.Helper()
	got := make([]uint64, len(want))
	arguments := []kernelArgument{readOnly(input), updated(got)}
	job := launch{object: object, items: generatedItems, group: generatedItems, arguments: arguments}
	for n := range generatedFunctions {
		job.kernels = append(job.kernels, fmt.Sprint("k", n))
	}
	l.run(t, job, flags...)
	for n := range generatedFunctions {
		got, want := got[n*generatedItems:][:generatedItems], want[n*generatedItems:][:generatedItems]
		if slices.Equal(got, want) {
			continue
		}
		i := 0
		for got[i] == want[i] {
			i++
		}
		t.Errorf("function%d(%#x, %#x, %#x), in work-item %d, is %#x, want %#x; the files are in build/test",
			n, input[1+2*i], input[2+2*i], input[0], i, got[i], want[i])
	}
}
