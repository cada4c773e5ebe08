package layout

import "slices"

// slots is the notation of the tables of encodings.
type slots []Slot

func encoding(name string, size int, mask, match uint64, op Bits, parts ...slots) *Encoding {
	return &Encoding{Name: name, Size: size, Literal: size == 4, Mask: mask, Match: match, Op: op, Slots: join(parts...)}
}

func bits(low, width uint8) Bits         { return Bits{low, width} }
func join(parts ...slots) slots          { return slices.Concat(parts...) }
func at(f Field, low, width uint8) slots { return slots{{Field: f, Bits: bits(low, width)}} }
func flag(f Field, bit uint8) slots      { return at(f, bit, 1) }
func vector(f Field, low uint8) slots    { return at(f, low, 8).coded(Vector) }
func src(i, low, width uint8) slots      { return at(Src, low, width).of(i) }

// each places a one-bit modifier for each source in turn.
func each(f Field, positions ...uint8) (s slots) {
	for i, bit := range positions {
		s = append(s, flag(f, bit).of(uint8(i))...)
	}
	return s
}

func (s slots) of(index uint8) slots {
	s[0].Index = index
	return s
}

func (s slots) coded(c Coding) slots {
	s[0].Coding = c
	return s
}

func (s slots) switched(bit uint8) slots {
	s[0].Switch = bits(bit, 1)
	return s
}

func (e *Encoding) withLiteral() *Encoding {
	e.Literal = true
	return e
}
