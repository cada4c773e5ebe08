package profile

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/wavetank/wavetank/internal/tool/finding"
)

// units sort instructions by their mnemonics. The first that matches counts.
var units = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"matrix", regexp.MustCompile(`^v_s?(mfma|wmma)`)},
	{"vector", regexp.MustCompile(`^v_`)},
	{"LDS", regexp.MustCompile(`^ds_`)},
	{"branch", regexp.MustCompile(`^s_(c?branch|setpc|swappc|call|endpgm)`)},
	{"wait", regexp.MustCompile(`^s_(wait|barrier|sleep|nop)`)},
	{"scalar memory", regexp.MustCompile(`^s_(buffer_|scratch_)?(load|store|atomic)`)},
	{"scalar", regexp.MustCompile(`^s_`)},
	{"vector memory", regexp.MustCompile(``)},
}

func unitOf(mnemonic string) string {
	i := 0
	for !units[i].pattern.MatchString(mnemonic) {
		i++
	}
	return units[i].name
}

// A sum is about one kernel, in all processes.
type sum struct {
	KernelProfile
	Tally
	mix map[string]uint64
}

func sumsOf(processes []Process) []*sum {
	sums := map[string]*sum{}
	for _, p := range processes {
		for _, k := range p.Profile.Kernels {
			s := sums[k.Name]
			if s == nil {
				s = &sum{KernelProfile: KernelProfile{Name: k.Name, Occupancy: k.Occupancy}, mix: map[string]uint64{}}
				sums[k.Name] = s
			}
			s.Dispatches += k.Dispatches
			if k.Occupancy.Waves < s.Occupancy.Waves {
				s.Occupancy = k.Occupancy
			}
			for _, sample := range k.Samples {
				s.Add(&sample.Tally)
				s.mix[unitOf(sample.Mnemonic)] += sample.Tally[Instructions]
			}
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b *sum) int {
		return cmp.Or(cmp.Compare(b.Tally[Instructions], a.Tally[Instructions]), cmp.Compare(a.Name, b.Name))
	})
}

// WriteSummary describes each kernel, the busiest first.
func WriteSummary(w io.Writer, processes []Process) {
	sums := sumsOf(processes)
	if sums == nil {
		return
	}
	fmt.Fprintln(w, "wavetank: these are counts, and not a GPU's timings")
	for _, s := range sums {
		fmt.Fprintf(w, "\n%s\n%s", finding.Printable(s.Name), s)
	}
}

func percent(part, rest uint64) float64 { return 100 * float64(part) / float64(part+rest) }

func (s *sum) String() string {
	var b strings.Builder
	numbers := message.NewPrinter(language.English)
	t, o := s.Tally, s.Occupancy
	row := func(shown bool, name, format string, args ...any) {
		if shown {
			fmt.Fprintf(&b, "  %-14s%s\n", name, numbers.Sprintf(format, args...))
		}
	}
	mostFirst := func(a, b string) int { return cmp.Or(cmp.Compare(s.mix[b], s.mix[a]), cmp.Compare(a, b)) }
	var mix []string
	for _, unit := range slices.SortedFunc(maps.Keys(s.mix), mostFirst) {
		mix = append(mix, numbers.Sprintf("%d %s", s.mix[unit], unit))
	}
	row(true, "dispatches", "%d", s.Dispatches)
	row(mix != nil, "instructions", "%d: %s", t[Instructions], strings.Join(mix, ", "))
	row(t[ActiveLanes] > 0, "lanes in use", "%.1f%%", percent(t[ActiveLanes], t[IdleLanes]))
	row(true, "global memory", "%d bytes read, %d written, %d by scalar instructions",
		t[BytesRead], t[BytesWritten], t[ScalarBytes])
	least := t[Lines] - t[ExcessLines]
	row(least > 0, "coalescing", "%.1f%%: %d lines of %d bytes, where %d would do",
		percent(least, t[ExcessLines]), t[Lines], lineBytes, least)
	row(t[LDSBytes] > 0, "LDS", "%d bytes, %d bank conflicts", t[LDSBytes], t[BankConflicts])
	row(t[ScratchBytes] > 0, "scratch", "%d bytes", t[ScratchBytes])
	if o.Limit != "" {
		o.Limit = ", limited by " + o.Limit
	}
	row(true, "occupancy", "%d of %d waves in a compute unit%s (%d VGPRs, %d SGPRs, %d bytes of LDS)",
		o.Waves, o.Most, o.Limit, o.VGPRs, o.SGPRs, o.LDS)
	return b.String()
}
