package gpu

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// The differential fuzzer launches random kernels on every engine, and compares each with the interpreter.
//
// Most of the kernels race. They still have one result, because each wave runs to its next barrier in turn, on one
// thread. The other kernels have no races, and their waves take turns whenever fuel runs out. No kernel reads a
// register, LDS or scratch that it has not written.
//
// For a long run:
//
//	go test ./internal/gpu -run EnginesAgree -v -timeout 0 -duration 30m

var (
	firstSeed    = flag.Uint64("seed", 0, "the first seed of the differential fuzzer")
	seedCount    = flag.Uint64("seeds", 6, "how many seeds each of its tests tries")
	fuzzDuration = flag.Duration("duration", 0, "how long each of its tests goes on, whatever -seeds says")
)

const (
	kernelsPerSeed    = 6
	launchesPerKernel = 8
)

// fuzzedGPUs take turns, one for each seed.
var fuzzedGPUs = []*target.GPU{
	target.GFX90A, target.GFX942, target.GFX1100, target.GFX1100.WithLanes(64), target.GFX1201,
	target.GFX1201.WithLanes(64),
}

func TestEnginesAgreeOnCompiledKernels(t *testing.T) { fuzzEngines(t, newOpenCLKernels) }

func TestEnginesAgreeOnUnstructuredKernels(t *testing.T) { fuzzEngines(t, newAssemblyKernels) }

func TestEnginesAgreeOnTiledKernels(t *testing.T) { fuzzEngines(t, newTiledKernels) }

// A fuzzKernel is a random kernel, which takes [fuzzArguments].
type fuzzKernel struct {
	name, source string
	object       *codeobj.Object
	descriptor   uint64 // its offset in the object
	dimensions   int    // of the ids that it reads
	races        bool
	long         bool // it has a loop of up to longLoop trips
}

// A fuzzer holds what lasts from seed to seed.
type fuzzer struct {
	memory *fuzzMemory
	want   memoryImage

	launches, faults int
	translated       Counts // the work of the engines under test
}

func fuzzEngines(t *testing.T, generate func(t *testing.T, seed uint64, gpu *target.GPU) []*fuzzKernel) {
	f := fuzzer{memory: newFuzzMemory(t), want: memoryImage{}}
	withoutParking(t)
	start := time.Now()
	goesOn := func(tried uint64) bool {
		if *fuzzDuration > 0 {
			return time.Since(start) < *fuzzDuration
		}
		return tried < *seedCount
	}
	for seed := *firstSeed; goesOn(seed-*firstSeed) && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			gpu := fuzzedGPUs[seed%uint64(len(fuzzedGPUs))]
			devices := newFuzzDevices(t, testenv.Must(target.Lookup(gpu.Name)), f.memory)
			for i, k := range generate(t, seed, gpu) {
				t.Run(fmt.Sprint(i), func(t *testing.T) {
					if report := f.tryKernel(k, devices, newDice(seed, uint64(1+i))); report != "" {
						repeat := fmt.Sprintf("go test ./internal/gpu -run '%s$' -seed %d -seeds 1", t.Name(), seed)
						t.Errorf("seed %d, %s with %d lanes, %s\n\n%s\nTo repeat it: %s",
							seed, gpu.Name, gpu.Lanes, report, k.source, repeat)
					}
				})
			}
			for _, d := range devices[1:] {
				if d.regions == 0 && d.device.config.Dump != nil {
					t.Errorf("%s has compiled no region", d.name)
				}
			}
		})
	}
	t.Logf("%d launches, of which %d faulted; %d of %d instructions ran as generated code",
		f.launches, f.faults, f.translated.NativeWaveInstructions, f.translated.WaveInstructions)
	if f.launches >= 200 && (f.faults == 0 || f.faults > f.launches/2) {
		t.Error("some launches should fault, and most should not")
	}
}

// tryKernel launches a kernel several times. It describes the first launch on which the devices disagree, if any.
func (f *fuzzer) tryKernel(k *fuzzKernel, devices []*fuzzDevice, d dice) (report string) {
	chooser := launchChooser{dice: d, kernel: k, memory: f.memory}
	var history []string
	for range launchesPerKernel {
		l := fuzzLaunch{chooser.next(), pick(d, fuel, fuel, fuel, 2000, d.between(1, 300))}
		history = append(history, fmt.Sprintf("%+v", l))
		if problems := f.compare(k, &l, devices); len(problems) > 0 {
			return fmt.Sprintf("%s\n\nThat was the last of these launches:\n%s",
				strings.Join(problems, "\n"), strings.Join(history, "\n"))
		}
	}
	return ""
}

// compare runs one launch on each device, until one differs from the first.
func (f *fuzzer) compare(k *fuzzKernel, l *fuzzLaunch, devices []*fuzzDevice) (problems []string) {
	f.memory.reset()
	want, err := devices[0].launch(k, l)
	if err != nil {
		return []string{fmt.Sprintf("on the interpreter: %v", err)}
	}
	f.memory.saveTo(f.want)
	f.launches++
	if want.fault != nil {
		f.faults++
	}
	for _, d := range devices[1:] {
		f.memory.reset()
		got, err := d.launch(k, l)
		f.translated.Add(got.counts)
		switch {
		case err != nil:
			problems = []string{err.Error()}
		case !k.races && got.fault != nil && want.fault != nil:
			// Which wave faults first depends on where the engine finds that fuel has run out.
		default:
			problems = append(got.differences(want), f.memory.differences(f.want)...)
		}
		if len(problems) > 0 {
			return append([]string{"on " + d.name + ":"}, problems...)
		}
	}
	return nil
}
