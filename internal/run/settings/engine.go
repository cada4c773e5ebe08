package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/engine"
)

// ParseEngine finds an engine by its name, in any case. "AVX-512" is avx512.
func ParseEngine(text string) (engine.Kind, error) {
	name := foldName(text)
	if name == "interpreter" {
		return engine.Interp, nil
	}
	if e := slices.Index(engine.Names[:], name); e >= 0 {
		return engine.Kind(e), nil
	}
	return engine.Auto, fmt.Errorf("unknown engine %q: choose %s", text, engineChoices())
}

func engineChoices() string {
	last := len(engine.Names) - 1
	return strings.Join(engine.Names[:last], ", ") + " or " + engine.Names[last]
}
