package engine

import (
	"strings"
	"testing"
)

func TestChoose(t *testing.T) {
	available := []Kind{AVX2, Interp}
	for wanted, want := range map[Kind]Kind{Auto: AVX2, Interp: Interp} {
		if got, err := choose(wanted, available); got != want || err != nil {
			t.Errorf("%v gave %v, %v; want %v", wanted, got, err, want)
		}
	}
	_, err := choose(AVX512, available)
	if err == nil || !strings.Contains(err.Error(), "cannot run the avx512 engine: choose auto, which here is avx2") {
		t.Errorf("an engine that the host lacks gave %v", err)
	}
}
