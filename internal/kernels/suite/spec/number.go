package spec

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// plainNumber spells a number, in any of YAML's ways, as a flag would have it. Other text stays as it is.
func plainNumber(node *yaml.Node) string {
	text := strings.TrimSpace(node.Value)
	// YAML 1.2 takes 010 for ten, but the library keeps the octal numbers of 1.1.
	if n, err := strconv.Atoi(strings.ReplaceAll(text, "_", "")); err == nil {
		return strconv.Itoa(n)
	}
	if tag := node.ShortTag(); tag != "!!int" && tag != "!!float" {
		return text
	}
	var x float64
	if err := node.Decode(&x); err != nil {
		return text
	}
	if math.Abs(x) < 1<<63 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// An intRange is written A..B or A..B..step, and includes B.
type intRange struct{ first, last, step int }

func rangeIn(text string) (r intRange, ok bool) {
	const limit = 1e15 // so that counting is exact
	if !strings.Contains(text, "..") {
		return r, false
	}
	parts := strings.Split(text, "..")
	numbers := [...]int{2: 1}
	if len(parts) > len(numbers) {
		return r, false
	}
	for i, part := range parts {
		n, err := strconv.Atoi(plainNumber(&yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(part)}))
		if err != nil || math.Abs(float64(n)) >= limit {
			return r, false
		}
		numbers[i] = n
	}
	return intRange{numbers[0], numbers[1], numbers[2]}, true
}

func (r intRange) count() float64 {
	if r.step <= 0 || r.last < r.first {
		return 0
	}
	return float64((r.last-r.first)/r.step + 1)
}
