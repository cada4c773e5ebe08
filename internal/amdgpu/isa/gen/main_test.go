//go:build full

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTablesAreFresh(t *testing.T) {
	testenv.Tool(t, llvmmc.Tool)
	for _, generation := range generations {
		t.Run(fileOf(generation), func(t *testing.T) {
			t.Parallel()
			committed, err := os.ReadFile("../" + fileOf(generation))
			testenv.Check(t, err)
			fresh, err := generate(generation)
			testenv.Check(t, err)
			if diff := cmp.Diff(strings.Split(string(committed), "\n"), strings.Split(fresh, "\n")); diff != "" {
				t.Errorf("it is stale; run go generate ./internal/amdgpu/isa (-committed +fresh):\n%s", diff)
			}
		})
	}
}
