//go:build full

package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

const texturesSource = "testdata/textures.hip"

var texturingPlatforms = testenv.Extent(
	[]platform{{"gfx90a", 64, hip72}, {"gfx1100", 64, hip72}, {"gfx1201", 32, hip72}},
	[]platform{
		{"gfx90a", 64, hip72}, {"gfx1100", 32, hip72}, {"gfx1100", 64, hip72}, {"gfx1201", 32, hip72}, {"gfx1201", 64, hip72},
	})

func TestTextures(t *testing.T) {
	onPlatforms(t, texturingPlatforms, func(t *testing.T, p platform) {
		program := p.compile(t, texturesSource, "-O3")
		names := slices.DeleteFunc(listCases(t, program), func(name string) bool { return strings.HasPrefix(name, "bad_") })
		for _, engine := range engine.Available() {
			t.Run(engine.String(), func(t *testing.T) {
				if report, passed := runCases(t, names, "--engine", engine.String(), program); passed {
					checkRanOn(t, report, p, engine.String())
				}
			})
		}
		t.Run("generated code", func(t *testing.T) {
			if report, passed := runCases(t, []string{"many_waves"}, "--threads", "1", program); passed {
				checkImagesAreNative(t, report)
			}
		})
		t.Run("check", func(t *testing.T) { mustBeClean(t, strings.Join(names, "\n"), program) })
		t.Run("bugs", func(t *testing.T) {
			run(t, program, "bad_object").mustFail(t, "image descriptor is malformed", "image_sample")
			for name, want := range map[string]finding.Kind{
				"bad_race": finding.Race, "bad_unwritten_array": finding.Uninitialized,
			} {
				if o, found := check(t, "", program, name); len(found) != 1 || found[0].Kind != want {
					t.Errorf("want one finding of the kind %v: %v", want, o)
				}
			}
		})
	})
}

// checkImagesAreNative allows for the first waves, which are interpreted.
func checkImagesAreNative(t *testing.T, report record.Report) {
	t.Helper()
	var samples uint64
	for _, in := range report.Fidelity.Approximate {
		if strings.HasPrefix(in.Mnemonic, "image_sample") {
			samples += in.Count
		}
	}
	interpreted := report.Totals.WaveInstructions - report.Totals.NativeWaveInstructions
	if samples == 0 || interpreted > samples/4 {
		t.Errorf("%d instructions of any kind were interpreted, and %d samples were taken", interpreted, samples)
	}
}

func TestAGPUWithoutImagesClaimsNone(t *testing.T) {
	t.Parallel()
	runCases(t, []string{"limits"}, gfx950.compile(t, "testdata/no_textures.hip", "-O3"))
}

func TestOpenCL(t *testing.T) {
	t.Parallel()
	program := build(t, "opencl-"+string(hip72), "g++", "testdata/opencl.cpp", "-std=c++17", "-w", "-lOpenCL")
	all := listCases(t, program)
	for gpu, hasImages := range map[string]bool{"gfx90a": true, "gfx942": false, "gfx1100": true, "gfx1201": true} {
		t.Run(gpu, func(t *testing.T) {
			t.Parallel()
			names := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
				return !hasImages && strings.HasPrefix(name, "image_")
			})
			runCases(t, names, "--gpu", gpu, program)
			if !hasImages { // where OpenCL would keep arguments in device memory
				mustBeClean(t, "buffers\nshared_virtual_memory", "--gpu", gpu, program)
			}

			line := inTheRoot(t, wavetank(t), "run", "--gpu", gpu, "clinfo", "--raw", "--prop", "CL_DEVICE_IMAGE_SUPPORT")
			o := execute(t, nil, line[0], line[1:]...)
			if strings.Contains(o.stdout, "CL_TRUE") != hasImages || !strings.Contains(o.stdout, "CL_DEVICE") || o.stderr != "" {
				t.Error(o)
			}
		})
	}
}
