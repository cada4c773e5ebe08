package engine

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/engine/jit"
)

// Kind names an engine.
type Kind uint8

// The kinds, the fastest first.
const (
	Auto   Kind = iota // the fastest that the host has
	AVX512             // translate to AVX-512
	AVX2               // translate to AVX2
	Interp             // interpret; works on every host
)

// Names are those by which users choose the kinds.
var Names = [...]string{Auto: "auto", AVX512: "avx512", AVX2: "avx2", Interp: "interp"}

var jitTargets = map[Kind]jit.Target{AVX512: jit.AVX512, AVX2: jit.AVX2}

func (k Kind) String() string { return Names[k] }

// Kinds lists those that [Auto] chooses from, the fastest first.
func Kinds() []Kind { return []Kind{AVX512, AVX2, Interp} }

// Available lists the kinds that this host can run, the fastest first.
func Available() []Kind {
	var available []Kind
	for _, k := range Kinds() {
		if target, translates := jitTargets[k]; !translates || target.Available() {
			available = append(available, k)
		}
	}
	return available
}

// New returns an engine. It fails if the host cannot run that kind.
func New(wanted Kind) (Engine, error) {
	kind, err := choose(wanted, Available())
	if err != nil {
		return nil, err
	}
	if target, translates := jitTargets[kind]; translates {
		return translator{kind, target}, nil
	}
	return interpreter{}, nil
}

func choose(wanted Kind, available []Kind) (Kind, error) {
	for _, k := range available {
		if wanted == k || wanted == Auto {
			return k, nil
		}
	}
	return wanted, fmt.Errorf("this host's CPU cannot run the %v engine: choose %v, which here is %v",
		wanted, Auto, available[0])
}
