package trial

import (
	"bytes"
	"cmp"

	"github.com/wavetank/wavetank"
)

const guardByte = 0xa5

func (a *array) allocate(d *wavetank.Device, pad int) (err error) {
	guard := bytes.Repeat([]byte{guardByte}, pad*a.format.Size)
	a.whole, err = wavetank.Alloc[byte](d, len(a.contents())+2*len(guard))
	if err != nil {
		return err
	}
	a.data = a.whole.Slice(len(guard), a.whole.Len()-len(guard))
	before, after := a.guards()
	return cmp.Or(before.Write(guard), after.Write(guard))
}

func (a *array) guards() (before, after *wavetank.Buffer[byte]) {
	n := (a.whole.Len() - a.data.Len()) / 2
	return a.whole.Slice(0, n), a.whole.Slice(n+a.data.Len(), a.whole.Len())
}

func (a *array) checkGuards() error {
	before, after := a.guards()
	for i, guard := range []*wavetank.Buffer[byte]{before, after} {
		got, err := guard.Read()
		if err != nil {
			return err
		}
		if intact := bytes.Count(got, []byte{guardByte}); intact < len(got) {
			side := []string{"before", "after"}[i]
			return mismatch("guard padding", "%d bytes %s %s have changed", len(got)-intact, side, a.name)
		}
	}
	return nil
}

// checkGaps finds writes between the columns and matrices of host, which held a filler. It overwrites the elements.
func (a *array) checkGaps(filler float64) error {
	if len(a.host) == a.rows*a.columns*a.batch*a.format.Size {
		return nil
	}
	blank := make([]byte, maxRun*a.format.Size)
	a.spread(blank, filler)
	for batch := range a.batch {
		for r := range a.runs(batch) {
			copy(a.in(a.host, batch, r.row, r.column), blank)
		}
	}
	for start := 0; start < len(a.host); start += len(blank) {
		if part := a.host[start:min(start+len(blank), len(a.host))]; !bytes.HasPrefix(blank, part) {
			return mismatch("guard padding", "a gap between the columns or matrices of %s has changed", a.name)
		}
	}
	return nil
}
