package lift

import (
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// The values that meanings compute with. Plain bits are unsigned, and a half is widened to an F32.
//
//nolint:revive // they only shorten the names of ir, which documents them
type (
	Bool = ir.Bool
	U32  = ir.U32
	I32  = ir.I32
	U64  = ir.U64
	I64  = ir.I64
	F32  = ir.F32
	F64  = ir.F64
)

// A def gives one meaning to one or more mnemonics.
type def struct {
	mnemonics []string
	traits    traits
	meaning   func(*lifter)
}

func define(mnemonic string, meaning func(*lifter)) def {
	return def{mnemonics: []string{mnemonic}, meaning: meaning}
}

// also gives the meaning to further mnemonics.
func (d def) also(mnemonics ...string) def {
	d.mnemonics = slices.Concat(d.mnemonics, mnemonics)
	return d
}

// with marks what the types of a vector operation's function cannot say.
func (d def) with(t traits) def {
	d.traits |= t
	return d
}

// after lets rewrite turn the instruction into one that the meaning understands.
func (d def) after(rewrite func(*lifter)) def {
	meaning := d.meaning
	d.meaning = func(l *lifter) {
		rewrite(l)
		meaning(l)
	}
	return d
}

// An approximation tells users how results may differ from the hardware's.
type approximation string

// approximately marks a meaning for the fidelity report.
func (d def) approximately(a approximation) def {
	return d.after(func(l *lifter) { l.approximation = a })
}

// traits adjust how a vector operation's sources are read and its result written.
type traits uint32

const (
	// A narrow operand has 16 bits in its register. The function sees it
	// extended to 32, and its result is cut or rounded back.
	narrow0 traits = 1 << iota
	narrow1
	narrow2
	narrowResult

	// keepsHigh makes a narrow result leave the register's other half alone.
	// Operations that are older than op_sel clear it.
	keepsHigh
	// accumulates makes the destination the third source.
	accumulates
	// floatBits lets integer sources take the modifiers and constants of floats.
	floatBits
	// flushes drops denormal sources and results, whatever MODE says.
	flushes
	// readsDenormals keeps denormal sources, whatever MODE says.
	readsDenormals
	// multiplies marks a product of singles, whose exact value can lie between the denormals and the normal numbers.
	multiplies
	// selects marks a minimum or a maximum. RDNA4 does not flush its result.
	selects
	// ordersNaNs marks one that also takes a signalling NaN for a quiet one, unless MODE is IEEE.
	ordersNaNs
	// roundsToNearest keeps MODE's rounding out of the steps that lead to a result.
	roundsToNearest
	// estimates marks the transcendental unit, where omod counts for a single whether or not MODE keeps denormals.
	estimates
	// brainFloats makes narrow float sources bfloat16s instead of halves.
	brainFloats
	// scaled makes the last source of a conversion a power of two, by which small floats are multiplied.
	scaled

	narrowSources = narrow0 | narrow1 | narrow2
	narrow        = narrowSources | narrowResult
)

func (t traits) has(u traits) bool { return t&u != 0 }

func allDefs() []def {
	return slices.Concat(
		scalarDefs, controlDefs, orderDefs, hardwareDefs, waveSyncDefs,
		integerDefs, distanceDefs, bitDefs, floatDefs, divisionDefs, transcendentalDefs,
		conversionDefs, minifloatDefs, compareDefs(), packedDefs, dotDefs, laneDefs, indexedDefs, matrixDefs, waveMatrixDefs,
		interpolationDefs, memoryDefs, transposedDefs, typedDefs, atomicDefs, imageDefs,
	)
}

var defsByMnemonic = sync.OnceValue(func() map[string]def {
	defs := map[string]def{}
	for _, d := range allDefs() {
		for _, mnemonic := range d.mnemonics {
			defs[mnemonic] = d
		}
	}
	return defs
})

func definitionOf(mnemonic string) (def, bool) {
	d, ok := defsByMnemonic()[mnemonic]
	if !ok {
		d, ok = defsByMnemonic()[formerName(mnemonic)]
	}
	return d, ok
}
