package trace

import (
	"encoding/binary"
	"errors"
	"unique"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A kernel has thousands of predictions, and most say next to nothing. A general encoder would spend longer on
// their empty patterns than on all else that is stored, so a history encodes itself, as a list of signed numbers.

type writer []byte

func (w *writer) number(n int) { *w = binary.AppendVarint(*w, int64(n)) }

func (w *writer) flag(set bool) {
	if set {
		w.number(1)
	} else {
		w.number(0)
	}
}

// MarshalBinary encodes the history.
func (h History) MarshalBinary() ([]byte, error) {
	var w writer
	for _, x := range h.variant {
		w.number(int(x))
	}
	w.outline(&h.common)
	for i := range h.tried {
		w.outline(&h.tried[i])
	}
	return w, nil
}

func (w *writer) outline(o *outline) {
	w.number(o.length)
	w.flag(o.unusual)
	w.number(len(o.predictions))
	for i := range o.predictions {
		w.prediction(&o.predictions[i])
	}
}

func (w *writer) prediction(p *Prediction) {
	w.number(int(p.Mask))
	w.flag(p.OnceFull)
	w.flag(p.Outside)
	w.number(int(p.Veto))
	w.number(int(p.Stride))
	w.flag(p.Linear)
	w.flag(p.Rows)
	for i := 0; p.Rows && i < len(p.Pattern); i++ {
		w.number(int(p.Pattern[i]))
	}
	w.flag(p.IsFixed())
	if p.IsFixed() {
		for _, entry := range p.Fixed.Value() {
			w.number(int(int32(entry)))
		}
	}
}

type reader struct {
	rest []byte
	err  error
}

func (r *reader) number() int {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.rest, r.err = nil, errors.New("a history is cut short")
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) flag() bool { return r.number() != 0 }

// UnmarshalBinary is the inverse of MarshalBinary.
func (h *History) UnmarshalBinary(data []byte) error {
	r := reader{rest: data}
	*h = History{}
	for i := range h.variant {
		h.variant[i] = uint32(r.number())
	}
	h.common = r.outline()
	for len(r.rest) > 0 {
		h.tried = append(h.tried, r.outline())
	}
	return r.err
}

func (r *reader) outline() outline {
	o := outline{length: r.number(), unusual: r.flag()}
	o.predictions = make([]Prediction, r.number())
	for i := range o.predictions {
		r.prediction(&o.predictions[i])
	}
	return o
}

func (r *reader) prediction(p *Prediction) {
	p.Mask = Occupancy(r.number())
	p.OnceFull = r.flag()
	p.Outside = r.flag()
	p.Veto = ir.Ref(r.number())
	p.Stride = int32(r.number())
	p.Linear = r.flag()
	p.Rows = r.flag()
	for i := 0; p.Rows && i < len(p.Pattern); i++ {
		p.Pattern[i] = int32(r.number())
	}
	fixed := r.flag()
	if fixed {
		var table ir.Table
		for i := range table {
			table[i] = uint32(r.number())
		}
		p.Fixed = unique.Make(table)
	}
}
