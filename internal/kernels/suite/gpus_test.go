package suite

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

func TestWhichGPUsACaseIsFor(t *testing.T) {
	for arch, want := range map[string]string{
		"90": "gfx90a", "9[45]": "gfx942 gfx950", "80.": "", "GFX1100": "gfx1100",
		"MI210": "gfx90a", "mi300": "gfx942", "(MI250|MI355X)": "gfx90a gfx950", "MI210, MI300X": "gfx90a gfx942",
		"Radeon RX 7900 XTX": "gfx1100", "890M": "gfx1150", "MI100": "",
	} {
		var got []string
		for _, gpu := range target.All() {
			if selects(arch, gpu) {
				got = append(got, gpu.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q selects %v, want %s", arch, got, want)
		}
	}
}
