package client

import (
	"fmt"
	"strconv"

	"github.com/wavetank/wavetank"
)

// A Row is the names and the values of some CSV columns. No value is the user's own text, so none is quoted.
type Row struct{ Names, Values []string }

// Text adds a column.
func (r *Row) Text(name, value string) {
	r.Names = append(r.Names, name)
	r.Values = append(r.Values, value)
}

// Int adds a column with a whole number.
func (r *Row) Int(name string, value int) { r.Text(name, strconv.Itoa(value)) }

// Float adds a column with six digits of a number, as the clients print it.
func (r *Row) Float(name string, value float64) { r.Text(name, fmt.Sprintf("%.6g", value)) }

// Bool adds a column with 1 or 0.
func (r *Row) Bool(name string, value bool) {
	if value {
		r.Int(name, 1)
	} else {
		r.Int(name, 0)
	}
}

// TimingNotice returns the line that precedes a client's times, so that nobody takes them for a GPU's.
func TimingNotice(d *wavetank.Device) string {
	return fmt.Sprintf("Timings are emulator time, of an emulated %s on this CPU. "+
		"They say nothing of a real GPU's.", d.GPU())
}
