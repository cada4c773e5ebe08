package test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// moduleRunner builds testdata/modules.cpp, which has no GPU code of its own.
func (p platform) moduleRunner(t *testing.T) string {
	t.Helper()
	return p.buildHostProgram(t, "modules", "testdata/modules.cpp")
}

func TestModuleAtAFreedModulesAddress(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		args := []string{"--gpu", p.gpu, p.moduleRunner(t)}
		for _, step := range slices.Repeat([]int{1001, 2002}, 4) {
			args = append(args, compileModule(t, p.gpu, 4, step), strconv.Itoa(step))
		}
		onEachEngine(t, func(t *testing.T, engine string) {
			o := run(t, append([]string{"--engine", engine}, args...)...)
			o.mustSucceed(t)
			addresses := strings.Fields(o.stdout)
			if len(slices.Compact(slices.Clone(addresses))) == len(addresses) {
				t.Errorf("no module took the address of the one before, so this shows nothing: %v", o)
			}
		})
	})
}

func TestCodeObjectVersions(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		p.hip = hip63 // HIP 5.2 knows only version 4
		args := []string{"--gpu", p.gpu, p.moduleRunner(t)}
		for _, version := range []int{4, 5, 6} {
			args = append(args, compileModule(t, p.gpu, version, version), strconv.Itoa(version))
		}
		o := run(t, args...)
		o.mustSucceed(t)
		if ran := len(strings.Fields(o.stdout)); ran != 3 {
			t.Errorf("%d modules ran, want 3: %v", ran, o)
		}
	})
}
