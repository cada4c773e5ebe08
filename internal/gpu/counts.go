package gpu

import (
	"time"

	"github.com/wavetank/wavetank/internal/engine"
)

// Counts measures work. Its JSON form is part of the statistics that users store.
type Counts struct {
	Dispatches             uint64        `json:"dispatches"`
	WaveInstructions       uint64        `json:"wave_instructions"`
	NativeWaveInstructions uint64        `json:"native_wave_instructions"` // those run as generated code
	RunTime                time.Duration `json:"run_ns"`                   // wall time of dispatches, translation included
	TranslationTime        time.Duration `json:"translation_ns"`
	TranslatedInstructions uint64        `json:"translated_instructions"`
}

// workBetween returns what a machine has done between two readings.
func workBetween(earlier, later engine.Work) Counts {
	native := later.Native - earlier.Native
	return Counts{
		WaveInstructions:       native + later.Interpreted - earlier.Interpreted,
		NativeWaveInstructions: native,
		TranslationTime:        later.TranslationTime - earlier.TranslationTime,
		TranslatedInstructions: later.TranslatedInstructions - earlier.TranslatedInstructions,
	}
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Dispatches += other.Dispatches
	c.WaveInstructions += other.WaveInstructions
	c.NativeWaveInstructions += other.NativeWaveInstructions
	c.RunTime += other.RunTime
	c.TranslationTime += other.TranslationTime
	c.TranslatedInstructions += other.TranslatedInstructions
}
