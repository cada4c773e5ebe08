package settings

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// trimPasted strips what clings to a value that was pasted, or came through a file of
// variables: spaces, line ends, a byte order mark, quotes that no shell removed.
func trimPasted(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Quotation_Mark, unicode.Cf)
	})
}

// foldName reduces a name to lower case without separators: "AVX-512" is "avx512".
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Pc) {
			return -1
		}
		return unicode.ToLower(r)
	}, trimPasted(name))
}

// ParseGPU takes a name as compilers and data sheets spell it: "gfx942",
// "gfx90a:xnack-" or "AMD Instinct MI300X".
func ParseGPU(text string) (*target.GPU, error) {
	name, features, _ := strings.Cut(trimPasted(text), ":")
	name = foldName(name)
	for _, word := range []string{"amd", "instinct", "radeon", "ai", "pro"} {
		name = strings.TrimPrefix(name, word)
	}
	g, err := target.Lookup(name)
	if err != nil {
		return target.Lookup(trimPasted(text)) // to quote what was typed
	}
	for feature := range strings.SplitSeq(strings.ToLower(features), ":") {
		g = g.WithXNACK(map[string]target.XNACK{"xnack-": target.XNACKOff, "xnack+": target.XNACKOn}[feature])
		if feature != "" && !strings.Contains(g.ID()+":", ":"+feature+":") {
			return nil, fmt.Errorf("%q is not emulated: the device is %s", text, g.ID())
		}
	}
	return g, nil
}

func countUpTo(limit int) func(string) (int, error) {
	return func(text string) (int, error) { return ParseWhole(text, 1, limit) }
}

func parseMemory(text string) (Size, error) {
	size, err := ParseSize(text)
	if err == nil && (size < MinMemory || size > MaxMemory) {
		err = fmt.Errorf("%q is out of range: give a size with its unit, from %v to %v", text, MinMemory, MaxMemory)
	}
	return size, err
}

func parsePath(text string) (string, error) {
	if text == "" || text == "-" {
		return "", fmt.Errorf("%q is not a file name; standard output belongs to the program, but /dev/stderr works", text)
	}
	return text, nil
}

func parsePattern(text string) (string, error) {
	_, err := finding.ParsePattern(text)
	return text, err
}

// Seed is one more than the number that was given, so that 0 can be.
type Seed uint64

func (s Seed) String() string { return fmt.Sprint(uint64(s - 1)) }

func parseSeed(text string) (Seed, error) {
	n, err := strconv.ParseUint(trimPasted(text), 10, 63)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number from 0 to 2^63-1", text)
	}
	return Seed(n + 1), nil
}

func parseToggle(text string) (bool, error) {
	switch foldName(text) {
	case "1", "true", "on", "yes":
		return true, nil
	case "0", "false", "off", "no":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

var timeUnits = strings.NewReplacer(
	"hours", "h", "hour", "h",
	"minutes", "m", "minute", "m", "min", "m",
	"seconds", "s", "second", "s", "sec", "s",
	" ", "",
)

// parseTimeout takes a bare number for seconds, and 0 for no limit, as timeout(1) does.
func parseTimeout(text string) (time.Duration, error) {
	spelled := timeUnits.Replace(strings.ToLower(trimPasted(text)))
	if strings.Trim(spelled, "0123456789.") == "" {
		spelled += "s"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration: write it like 90s, 5m or 1h30m", text)
	}
	return d, nil
}

// OptionalDuration is a duration of which 0 is a choice like any other.
type OptionalDuration struct {
	time.Duration
	Given bool
}

// Or returns the duration, or another if it is not given.
func (d OptionalDuration) Or(otherwise time.Duration) time.Duration {
	if d.Given {
		return d.Duration
	}
	return otherwise
}

func parseWait(text string) (OptionalDuration, error) {
	d, err := parseTimeout(text)
	return OptionalDuration{d, true}, err
}

// ParseWhole reads a whole number within a range.
func ParseWhole(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(trimPasted(text))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
	}
	return n, nil
}
