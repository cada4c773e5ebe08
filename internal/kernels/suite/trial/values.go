package trial

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/run/settings"
)

func whole(n *int, least, most int) Value {
	return Value{Set: func(text string) (err error) {
		*n, err = settings.ParseWhole(text, least, most)
		return err
	}}
}

func factor(f *Factor) Value {
	return Value{Set: func(text string) error {
		if strings.EqualFold(strings.TrimLeft(text, "-."), "nan") {
			*f = Factor{Poison: true}
			return nil
		}
		x, err := strconv.ParseFloat(text, 64)
		*f = Factor{Value: x}
		if err != nil || math.IsInf(x, 0) || math.IsNaN(x) {
			return fmt.Errorf("%q is not a finite number, such as -1.5", text)
		}
		return nil
	}}
}

func choice[T comparable](into *T, choices map[string]T) Value {
	return Value{Set: func(text string) error {
		x, known := choices[strings.ToLower(text)]
		*into = x
		if !known {
			return fmt.Errorf("%q is none of %s", text, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		return nil
	}}
}

func word[T ~string](into *T, words ...T) Value {
	choices := map[string]T{}
	for _, w := range words {
		choices[string(w)] = w
	}
	return choice(into, choices)
}

func truth[T comparable](no, yes T) map[string]T {
	return map[string]T{"0": no, "false": no, "no": no, "off": no, "1": yes, "true": yes, "yes": yes, "on": yes}
}

func toggle(b *bool) Value { return Value{Set: choice(b, truth(false, true)).Set, IsSwitch: true} }

func opposite(b *bool) Value { return choice(b, truth(true, false)) }

func idle(v Value) Value {
	v.IsIdle = true
	return v
}

// transposition takes C for T, since all types are real, and hipBLASLt's default * for N.
func transposition(b *bool) Value {
	return choice(b, map[string]bool{"n": false, "t": true, "c": true, "*": false})
}

func scaling(s *Scaling) Value {
	named := choice(s, map[string]Scaling{
		"false": Unscaled, "none": Unscaled,
		"true": ByScalar, "s": ByScalar, "scalar": ByScalar,
		"v": ByVector, "vector": ByVector,
	})
	return Value{Set: func(text string) error {
		if n, err := strconv.ParseUint(text, 10, 16); err == nil {
			*s = Scaling(n)
			return nil
		}
		return named.Set(cmp.Or(text, "false"))
	}}
}

// usualName lets v take synonyms. Those for no type at all leave it empty.
func usualName[T ~string](into *T, v Value) Value {
	return Value{Set: func(text string) error {
		name := strings.TrimPrefix(strings.ToLower(text), "c_")
		if usual, known := synonyms[name]; known {
			name = usual
		}
		*into = ""
		if name == "" {
			return nil
		}
		for _, spelling := range []string{name, name + "_r"} {
			if err := v.Set(spelling); err == nil {
				return nil
			}
		}
		return v.Set(text)
	}}
}

func typeName(t *Type) Value { return usualName(t, word(t, slices.Collect(maps.Keys(types))...)) }

func computing(c *string) Value {
	return usualName(c, word(c, "f64_r", "f32_r", "i32_r", "f16_r", "xf32_r", "f32_f16_r", "f32_bf16_r"))
}
