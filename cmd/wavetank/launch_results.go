package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/atomicfile"
	"github.com/wavetank/wavetank/internal/npy"
)

// resultOptions says what becomes of the buffers after a launch.
type resultOptions struct {
	save, expect       []string
	absolute, relative *float64
}

func (o *resultOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.save, "save", nil, "write the buffer of argument N to a .npy or raw file, as `N:FILE`; N may be left out for the only out:")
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
	flags.Func("atol", "the absolute `TOLERANCE` of --expect (default: by type, and 0 for integers)", tolerance(&o.absolute))
	flags.Func("rtol", "the relative `TOLERANCE` of --expect (default: likewise)", tolerance(&o.relative))
}

var usualTolerances = map[npy.Type]npy.Tolerance{
	npy.F16: {Absolute: 1e-5, Relative: 1e-3}, npy.BF16: {Absolute: 1e-5, Relative: 1.6e-2},
	npy.F32: {Absolute: 1e-6, Relative: 1e-5}, npy.F64: {Absolute: 1e-12, Relative: 1e-10},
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
func (o resultOptions) plan(arguments []argument, code string) ([]*result, error) {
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
	kept := []string{code} // an input may be updated, but these would be lost
	for _, text := range o.expect {
		r, path, err := resultNamed(results, text)
		if err == nil {
			kept, err = append(kept, path), o.addExpectation(r, path)
		}
		if err != nil {
			return nil, fmt.Errorf("--expect %s: %w", text, err)
		}
	}
	for _, r := range results {
		for _, path := range r.saves {
			if strings.EqualFold(filepath.Ext(path), ".npz") {
				return nil, fmt.Errorf("cannot save argument %d as an archive: name a .npy file", r.position)
			} else if err := checkOutput(path, kept...); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(results, func(r *result) bool { return !r.isOut && r.saves == nil && r.expectations == nil }), nil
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
	if want.Len() != r.buffer.Len()/r.number.Size || len(want.Shape) > 1 && len(r.shape) > 1 && !slices.Equal(want.Shape, r.shape) {
		return fmt.Errorf("it has the shape %v, and argument %d has %v", want.Shape, r.position, r.shape)
	}
	usual := usualTolerances[r.number]
	within := npy.Tolerance{Absolute: *cmp.Or(o.absolute, &usual.Absolute), Relative: *cmp.Or(o.relative, &usual.Relative)}
	r.expectations = append(r.expectations, expectation{want, path, within})
	return nil
}

// deliver saves and compares the results, and shows the start of any that goes nowhere else.
func deliver(results []*result, out io.Writer) (failure error) {
	const shown = 10
	for _, r := range results {
		data, err := r.buffer.Read()
		if err != nil {
			return err
		}
		got := npy.Array{Type: r.number, Shape: r.shape, Data: data}
		for _, path := range r.saves {
			if data = got.Data; isNPY(path) {
				data = got.Encode()
			}
			if err := atomicfile.Write(path, data); err != nil {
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
			fmt.Fprintf(out, "argument %d differs from %s in %d of %d elements, beyond --atol %g --rtol %g\n  %s\n",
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
