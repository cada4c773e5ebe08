// Package interval maps ranges of addresses to values.
package interval

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// A Span is the addresses from Start up to End.
type Span struct{ Start, End uint64 }

// Len returns how many addresses s has.
func (s Span) Len() uint64 { return s.End - s.Start }

// Intersect returns the addresses that two overlapping spans share.
func (s Span) Intersect(t Span) Span { return Span{max(s.Start, t.Start), min(s.End, t.End)} }

// Covers reports whether s has all addresses of t.
func (s Span) Covers(t Span) bool { return s.Start <= t.Start && t.End <= s.End }

// A Map gives each address a value, which at first is zero. The zero Map is ready for use.
type Map[V comparable] struct {
	runs []run[V] // in order; none has the zero value, and neighbours differ
}

type run[V comparable] struct {
	Span
	value V
}

// firstPast returns the index of the first run that ends past an address.
func (m *Map[V]) firstPast(a uint64) int {
	i, found := slices.BinarySearchFunc(m.runs, a, func(r run[V], a uint64) int { return cmp.Compare(r.End, a) })
	if found {
		i++
	}
	return i
}

// At returns the value at an address, with the widest span around it that has the same.
func (m *Map[V]) At(a uint64) (same Span, value V) {
	i := m.firstPast(a)
	if i < len(m.runs) && m.runs[i].Start <= a {
		return m.runs[i].Span, m.runs[i].value
	}
	same.End = math.MaxUint64
	if i > 0 {
		same.Start = m.runs[i-1].End
	}
	if i < len(m.runs) {
		same.End = m.runs[i].Start
	}
	return same, value
}

// In divides s into spans of one value each, zeros included.
func (m *Map[V]) In(s Span) iter.Seq2[Span, V] {
	return func(yield func(Span, V) bool) {
		for a := s.Start; a < s.End; {
			same, value := m.At(a)
			if !yield(same.Intersect(s), value) {
				return
			}
			a = same.End
		}
	}
}

// Set gives all of s a value.
func (m *Map[V]) Set(s Span, value V) { m.Update(s, func(V) V { return value }) }

// Update replaces each value in s by what f makes of it.
func (m *Map[V]) Update(s Span, f func(old V) V) {
	if s.Start >= s.End {
		return
	}
	// The runs that touch s are rewritten too, since they may merge.
	first, end := max(m.firstPast(s.Start)-1, 0), min(m.firstPast(s.End)+1, len(m.runs))
	var runs []run[V]
	for _, r := range m.runs[first:end] {
		runs = extend(runs, Span{r.Start, min(r.End, s.Start)}, r.value)
	}
	for part, old := range m.In(s) {
		runs = extend(runs, part, f(old))
	}
	for _, r := range m.runs[first:end] {
		runs = extend(runs, Span{max(r.Start, s.End), r.End}, r.value)
	}
	m.runs = slices.Replace(m.runs, first, end, runs...)
}

func extend[V comparable](runs []run[V], s Span, value V) []run[V] {
	var zero V
	switch last := len(runs) - 1; {
	case s.Start >= s.End || value == zero:
	case last >= 0 && runs[last].End == s.Start && runs[last].value == value:
		runs[last].End = s.End
	default:
		runs = append(runs, run[V]{s, value})
	}
	return runs
}
