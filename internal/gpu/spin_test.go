package gpu

import (
	"testing"

	"github.com/wavetank/wavetank/internal/engine/wave"
)

func TestHistory(t *testing.T) {
	for name, c := range map[string]struct {
		step     func(w *wave.Wave)
		spinning bool
	}{
		"still":          {func(*wave.Wave) {}, true},
		"three places":   {func(w *wave.Wave) { w.PC = (w.PC + 8) % 24 }, true},
		"moving on":      {func(w *wave.Wave) { w.PC += 8 }, false},
		"scalar counter": {func(w *wave.Wave) { w.Scalar[wave.VCC]++ }, false},
		"vector counter": {func(w *wave.Wave) { w.Vector[7][63]++ }, false},
	} {
		var h spinDetector
		w := &wave.Wave{Vector: new(wave.VectorFile)}
		for stop := range 20 {
			c.step(w)
			if got := h.repeats(w, 8); got != c.spinning && (got || stop >= 6) {
				t.Errorf("%s: at stop %d, repeats = %v", name, stop, got)
			}
		}
	}
}

func TestAWaveThatStopsCountingIsSoonSeenToSpin(t *testing.T) {
	var h spinDetector
	w := &wave.Wave{Vector: new(wave.VectorFile)}
	for range 1000 {
		w.Vector[0][0]++
		h.repeats(w, 8)
	}
	for range lookInterval + 2*len(h.all) {
		h.repeats(w, 8)
	}
	if !h.repeats(w, 8) {
		t.Error("it is not")
	}
}
