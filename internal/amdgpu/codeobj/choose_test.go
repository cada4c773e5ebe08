package codeobj

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestSuits(t *testing.T) {
	for id, want := range map[TargetID]bool{
		"gfx90a": true, "gfx90a:xnack-": true, "gfx90a:sramecc+:xnack-": true,
		"gfx90a:xnack+": false, "gfx90a:sramecc-": false, "gfx90": false, "gfx942": false, "": false,
	} {
		if id.Suits(target.GFX90A) != want {
			t.Errorf("%q suits gfx90a: want %v", id, want)
		}
	}
}

type chooseCase struct {
	wish  *target.GPU
	files []string
	want  string // part of the choice and its warnings, or of the error
}

func (c chooseCase) check(t *testing.T) {
	t.Helper()
	choice, err := ChooseGPU(c.wish, c.files[0], c.files[1:]...)
	got := fmt.Sprint(choice.GPU, choice.Warnings)
	if err != nil {
		got = "error: " + err.Error()
	}
	for _, path := range c.files {
		got = strings.ReplaceAll(got, path, "FILE")
	}
	if !strings.HasPrefix(got, c.want) {
		t.Errorf("got  %s\nwant %s", got, c.want)
	}
}

func TestChooseGPU(t *testing.T) {
	var (
		none    = testenv.Tool(t, "sh")
		older   = library(t, "--offload-arch=gfx90a")
		newer   = library(t, "--offload-arch=gfx942")
		both    = library(t, "--offload-arch=gfx942,gfx90a")
		foreign = library(t, "--offload-arch=gfx906,gfx1030")
		cut     = store(t, "cut", contents(t, both)[:2000])
	)
	for _, c := range []chooseCase{
		{nil, []string{none, "/no/such/library"}, "gfx90a []"},
		{nil, []string{newer}, "gfx942 []"},
		{nil, []string{both}, "gfx90a []"},
		{target.GFX942, []string{both}, "gfx942 []"},
		{nil, []string{none, newer}, "gfx942 []"},
		{nil, []string{both, newer}, "gfx942 []"},
		{nil, []string{older, newer, newer}, "gfx90a [FILE holds code for gfx942, but none for gfx90a"},
		{nil, []string{cut}, "gfx90a [FILE: it is truncated"},
		{target.GFX90A, []string{newer},
			"error: FILE holds code for gfx942, but none for gfx90a: " +
				"choose --gpu gfx942, or build it with --offload-arch=gfx90a"},
		{nil, []string{foreign, older},
			"error: FILE holds code for gfx1030, gfx906, but none for a GPU that Wavetank emulates"},
	} {
		c.check(t)
	}
}

func installedHIP(t *testing.T, what, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		testenv.Missing(t, what)
	}
	return paths[0]
}

func TestChooseGPUKnowsTheRuntimesLimits(t *testing.T) {
	version4 := library(t, "--offload-arch=gfx90a -mcode-object-version=4")
	version6 := library(t, "--offload-arch=gfx90a --offload-compress")
	newer := library(t, "--offload-arch=gfx942")
	t.Run("5.2", func(t *testing.T) {
		hip := installedHIP(t, "HIP 5.2", "/usr/lib/*/libamdhip64.so.5.2.*")
		chooseCase{nil, []string{version4, hip}, "gfx90a []"}.check(t)
		chooseCase{nil, []string{version6, hip},
			"gfx90a [FILE holds code objects of version 6, which FILE cannot launch"}.check(t)
		chooseCase{nil, []string{newer, hip},
			"error: this HIP runtime, FILE, does not know gfx942: " +
				"use a newer HIP (installing.md in the manual says how), or build and run the program for gfx90a"}.check(t)
	})
	t.Run("6.3", func(t *testing.T) {
		hip := installedHIP(t, "HIP 6.3", testenv.ROCm(t)+"/lib/libamdhip64.so.6.3.*")
		chooseCase{nil, []string{version6, hip}, "gfx90a []"}.check(t)
		chooseCase{nil, []string{newer, hip}, "gfx942 []"}.check(t)
	})
}

func TestALibrarysFolderOfKernelsCounts(t *testing.T) {
	library := store(t, "libblas.so.1.2", nil)
	folder := filepath.Join(filepath.Dir(library), "blas", "library")
	names := []string{"Tensile_gfx1201.co", "Tensile_lazy_gfx1201.dat", "Kernels-gfx942-xnack-.hsaco", "notes"}
	for _, name := range names {
		testenv.Check(t, os.MkdirAll(filepath.Join(folder, name), 0o777))
	}
	program := testenv.Tool(t, "sh")
	chooseCase{nil, []string{program, library}, "gfx942 []"}.check(t)
	choice, err := ChooseGPU(target.GFX90A, program, library)
	if err != nil || len(choice.Warnings) != 0 || len(choice.Hints) != 1 {
		t.Fatalf("got %+v and %v", choice, err)
	}
	wantError(t, choice.Hints[0], folder+" holds code for gfx1201, gfx942, but none for gfx90a")
}
