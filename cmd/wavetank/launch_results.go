package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// resultOptions says what becomes of the buffers after a launch.
type resultOptions struct {
	save, expect       []string
	absolute, relative *float64
}

func (o *resultOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.save, "save", nil, "write the buffer of argument N to a .npy, .csv, .txt or raw file, "+
		"as `N:FILE`; N may be left out for the only out:")
	flags.StringArrayVar(&o.expect, "expect", nil, "compare the buffer of argument N with a file, as `N:FILE`")
	tolerance := func(into **float64) func(string) error {
		return func(text string) error {
			x, err := strconv.ParseFloat(text, 64)
			if *into = &x; err != nil || x < 0 || math.IsNaN(x) {
				return fmt.Errorf("%q is not a number from 0 up, such as 1e-4", text)
			}
			return nil
		}
	}
	flags.Func("atol", "the absolute `TOLERANCE` of --expect (default: in scale with the expected values)",
		tolerance(&o.absolute))
	flags.Func("rtol", "the relative `TOLERANCE` of --expect (default: by type, and 0 for integers)",
		tolerance(&o.relative))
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

// plan reads all that is expected, so that a mistake costs no long run.
func (o resultOptions) plan(arguments []argument) ([]*result, error) {
	results := make([]*result, len(arguments))
	for i, a := range arguments {
		if results[i] = (&result{argument: a, position: i + 1}); a.saveTo != "" {
			results[i].saves = []string{a.saveTo}
		}
	}
	for _, text := range o.save {
		r, path, err := resultNamed(results, text)
		if err != nil {
			return nil, fmt.Errorf("--save %s: %w", text, err)
		}
		r.saves = append(r.saves, path)
	}
	for _, text := range o.expect {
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
	return checkOutputs(s, outputs, inputs...)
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

func (o resultOptions) addExpectation(r *result, path string) error {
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

func (o resultOptions) tolerance(t npy.Type, want npy.Array) npy.Tolerance {
	relative := t.UsualRelative()
	if o.relative != nil {
		relative = *o.relative
	}
	if o.absolute != nil {
		return npy.Tolerance{Absolute: *o.absolute, Relative: relative}
	}
	return npy.ToleranceFor(t, want, relative)
}

// deliver saves and compares the results, and shows the start of any that goes nowhere else.
func deliver(results []*result, out io.Writer) (failure error) {
	const shown = 10
	for _, r := range results {
		if !r.isOut && r.saves == nil && r.expectations == nil {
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
			count, first := got.Differences(e.Array, e.within, shown)
			if count == 0 {
				fmt.Fprintf(out, "argument %d agrees with %s\n", r.position, e.path)
				continue
			}
			failure = errDiffers
			fmt.Fprintf(out, "argument %d differs from %s in %d of %d elements, beyond --atol %.3g --rtol %g\n  %s\n",
				r.position, e.path, count, got.Len(), e.within.Absolute, e.within.Relative, strings.Join(first, "\n  "))
		}
		if r.saves == nil && r.expectations == nil {
			fmt.Fprintf(out, "argument %d:", r.position)
			for i := range min(got.Len(), shown) {
				fmt.Fprint(out, " ", got.Text(i))
			}
			if got.Len() > shown {
				fmt.Fprint(out, " ...")
			}
			fmt.Fprintln(out)
		}
	}
	return failure
}
