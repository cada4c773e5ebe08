package launch

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// Results says what becomes of the buffers after a launch.
type Results struct {
	Save, Expect       []string // each as N:FILE, or as FILE for the only out: argument
	Absolute, Relative *float64 // tolerances; nil for the usual ones
}

// ParseTolerance reads a value for [Results].
func ParseTolerance(text string) (*float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || x < 0 || math.IsNaN(x) {
		return nil, fmt.Errorf("%q is not a number from 0 up, such as 1e-4", text)
	}
	return &x, nil
}

// result is a buffer, and what to do with it.
type result struct {
	argument
	position     int
	saves        []string
	expectations []expectation
}

type expectation struct {
	npy.Array
	path   string
	within npy.Tolerance
}

// prepare reads all that is expected, so that a mistake costs no long run.
func (o Results) prepare(arguments []argument) ([]*result, error) {
	results := make([]*result, len(arguments))
	for i, a := range arguments {
		results[i] = &result{argument: a, position: i + 1}
		if a.saveTo != "" {
			results[i].saves = []string{a.saveTo}
		}
	}
	for _, text := range o.Save {
		r, path, err := resultNamed(results, text)
		if err != nil {
			return nil, fmt.Errorf("--save %s: %w", text, err)
		}
		r.saves = append(r.saves, path)
	}
	for _, text := range o.Expect {
		r, path, err := resultNamed(results, text)
		if err == nil {
			err = o.addExpectation(r, path)
		}
		if err != nil {
			return nil, fmt.Errorf("--expect %s: %w", text, err)
		}
	}
	return results, nil
}

// checkSaves finds out whether the results can be saved without loss.
func checkSaves(s settings.Settings, results []*result, code string) error {
	inputs := []string{code}
	var outputs []outfile.File
	for _, r := range results {
		inputs = append(inputs, r.readFrom)
		for _, e := range r.expectations {
			inputs = append(inputs, e.path)
		}
		for _, path := range r.saves {
			if err := npy.CheckName(path); err != nil {
				return fmt.Errorf("cannot save argument %d as %s: %w", r.position, path, err)
			}
			flag := fmt.Sprint("--save ", r.position)
			if path == r.saveTo {
				flag = fmt.Sprint("argument ", r.position)
			}
			outputs = append(outputs, outfile.File{Flag: flag, Path: path, Kind: npy.KindNamed(path)})
		}
	}
	return outfile.CheckWithReports(s, outputs, inputs...)
}

func resultNamed(results []*result, text string) (r *result, path string, err error) {
	number, path, _ := strings.Cut(text, ":")
	if n, err := strconv.Atoi(number); err == nil && path != "" {
		if n < 1 || n > len(results) || results[n-1].buffer == nil {
			return nil, "", fmt.Errorf("argument %d is no buffer; they count from 1", n)
		}
		return results[n-1], path, nil
	}
	outs := slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return !r.isOut })
	if len(outs) != 1 {
		return nil, "", fmt.Errorf("say which argument, as in 2:%s", text)
	}
	return outs[0], text, nil
}

func (o Results) addExpectation(r *result, path string) error {
	want, err := readArray(path, r.number)
	if err != nil {
		return err
	}
	if r.number == npy.U8 && len(want.Data) == r.buffer.Len() { // raw bytes take the type that they are compared in
		r.number, r.shape = want.Type, want.Shape
	}
	if want.Len() != r.buffer.Len()/r.number.Size || !want.Shape.Matches(r.shape) {
		return fmt.Errorf("it has the shape %v, and argument %d has %v", want.Shape, r.position, r.shape)
	}
	r.expectations = append(r.expectations, expectation{want, path, o.tolerance(r.number, want)})
	return nil
}

func (o Results) tolerance(t npy.Type, want npy.Array) npy.Tolerance {
	relative := t.UsualRelative()
	if o.Relative != nil {
		relative = *o.Relative
	}
	if o.Absolute != nil {
		return npy.Tolerance{Absolute: *o.Absolute, Relative: relative}
	}
	return npy.ToleranceFor(t, want, relative)
}

// deliver saves and compares the results, and shows the start of any that goes nowhere else.
func deliver(results []*result, out io.Writer) (failure error) {
	for _, r := range results {
		goesElsewhere := r.saves != nil || r.expectations != nil
		if !r.isOut && !goesElsewhere {
			continue
		}
		data, err := r.buffer.Read()
		if err != nil {
			return err
		}
		got := npy.Array{Type: r.number, Shape: r.shape, Data: data}
		for _, path := range r.saves {
			if err := atomicfile.Write(path, got.Save(path)); err != nil {
				return err
			}
		}
		for _, e := range r.expectations {
			if err := r.compare(out, got, e); err != nil {
				failure = err
			}
		}
		if !goesElsewhere {
			r.show(out, got)
		}
	}
	return failure
}

// maxShown is the most elements that are printed of a buffer, or of its differences.
const maxShown = 10

func (r *result) compare(out io.Writer, got npy.Array, e expectation) error {
	count, first := got.Differences(e.Array, e.within, maxShown)
	if count == 0 {
		fmt.Fprintf(out, "argument %d agrees with %s\n", r.position, e.path)
		return nil
	}
	fmt.Fprintf(out, "argument %d differs from %s in %d of %d elements, beyond --atol %.3g --rtol %g\n  %s\n",
		r.position, e.path, count, got.Len(), e.within.Absolute, e.within.Relative, strings.Join(first, "\n  "))
	return exit.Differs(nil)
}

func (r *result) show(out io.Writer, got npy.Array) {
	fmt.Fprintf(out, "argument %d:", r.position)
	for i := range min(got.Len(), maxShown) {
		fmt.Fprint(out, " ", got.Text(i))
	}
	if got.Len() > maxShown {
		fmt.Fprint(out, " ...")
	}
	fmt.Fprintln(out)
}
