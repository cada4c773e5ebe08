package settings

import (
	"fmt"
	"slices"
	"strings"
)

// Engine names a way to run kernels.
type Engine uint8

// The engines, the fastest first.
const (
	Auto   Engine = iota // the fastest that the host has
	AVX512               // translate to AVX-512
	AVX2                 // translate to AVX2
	Interp               // interpret; works on every host
)

var engineNames = [...]string{Auto: "auto", AVX512: "avx512", AVX2: "avx2", Interp: "interp"}

// Engines lists the engines that [Auto] chooses from, the fastest first.
func Engines() []Engine { return []Engine{AVX512, AVX2, Interp} }

func (e Engine) String() string { return engineNames[e] }

// ParseEngine finds an engine by its name, in any case. "AVX-512" is avx512.
func ParseEngine(text string) (Engine, error) {
	name := squeeze(text)
	if name == "interpreter" {
		return Interp, nil
	}
	if e := slices.Index(engineNames[:], name); e >= 0 {
		return Engine(e), nil
	}
	return Auto, fmt.Errorf("unknown engine %q: choose %s", text, engineChoices())
}

func engineChoices() string {
	last := len(engineNames) - 1
	return strings.Join(engineNames[:last], ", ") + " or " + engineNames[last]
}
