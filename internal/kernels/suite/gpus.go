package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// isName reports whether a text names a GPU or one of its cards, as --gpu would take it.
func isName(text string, gpu *target.GPU) bool {
	named, err := settings.ParseGPU(text)
	return err == nil && named.Name == gpu.Name
}

// isListed reports whether a GPU is among the platforms of a known bug.
func isListed(platforms string, gpu *target.GPU) bool {
	names := strings.FieldsFunc(platforms, func(r rune) bool { return strings.ContainsRune(" ,:\t", r) })
	return slices.ContainsFunc(names, func(name string) bool { return isName(name, gpu) })
}

// selects reports whether a valid gpu_arch is for a GPU, as a pattern for its processor or card, or as a list of names.
func selects(arch string, gpu *target.GPU) bool {
	pattern := regexp.MustCompile("(?i)" + arch)
	// Digits alone stand for a processor: 90 is not meant for the RX7900XT.
	startsCard := func(card string) bool {
		at := pattern.FindStringIndex(card)
		return at != nil && at[0] == 0 && strings.Trim(card[:at[1]], "0123456789") != ""
	}
	names := strings.FieldsFunc(arch, func(r rune) bool { return r == '|' || r == ',' })
	return pattern.MatchString(strings.TrimPrefix(gpu.Name, "gfx")) || pattern.MatchString(gpu.Name) ||
		slices.ContainsFunc(gpu.Products, startsCard) ||
		slices.ContainsFunc(names, func(name string) bool { return isName(name, gpu) })
}
