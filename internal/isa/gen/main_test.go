package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTableIsFresh(t *testing.T) {
	testenv.Tool(t, llvmmc.Tool)
	committed, err := os.ReadFile("../gfx9.txt")
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(committed), "\n"), strings.Split(fresh, "\n")); diff != "" {
		t.Errorf("gfx9.txt is stale; run go generate ./internal/isa (-committed +fresh):\n%s", diff)
	}
}
