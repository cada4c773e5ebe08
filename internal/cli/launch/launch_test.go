package launch

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestParseDim(t *testing.T) {
	for text, want := range map[string]wavetank.Dim{
		"256":       {X: 256},
		"16x8":      {X: 16, Y: 8},
		"(4, 3, 2)": {X: 4, Y: 3, Z: 2},
	} {
		if got, err := ParseDim(text); got != want || err != nil {
			t.Errorf("%q gives %v and %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "0", "-1", "1,024", "1,2,3,4", "many"} {
		if got, err := ParseDim(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestResultsAreShownSavedAndCompared(t *testing.T) {
	compiler := testenv.Tool(t, "clang-22")
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"k.cl":     "kernel void k(float a, global float *x, global float *y) { y[0] = a * x[0]; y[1] = a * x[1]; }",
		"x.csv":    "1,2\n",
		"near.csv": "3,6.25\n",
	} {
		testenv.Check(t, os.WriteFile(name, []byte(text), 0o666))
	}
	o := Options{File: "k.cl", Args: []string{"3", "in:x.csv", "out:f32:2"}}
	o.Build = compile.Config{Compiler: compiler, Options: []string{"-nogpulib"}, Cache: "off"}
	for _, test := range []struct {
		results   Results
		says, err string
	}{
		{Results{}, "argument 3: 3 6\n", "<nil>"},
		{Results{Save: []string{"y.npy"}}, "", "<nil>"},
		{Results{Expect: []string{"3:y.npy"}}, "argument 3 agrees with y.npy\n", "<nil>"},
		{Results{Expect: []string{"near.csv"}}, "argument 3 differs from near.csv in 1 of 2", "exit status 1"},
		{Results{Expect: []string{"near.csv"}, Absolute: new(0.5)}, "argument 3 agrees", "<nil>"},
		{Results{Save: []string{"1:a.npy"}}, "", "--save 1:a.npy: argument 1 is no buffer; they count from 1"},
	} {
		var out strings.Builder
		o.Results = test.results
		err := o.Run(t.Context(), settings.Settings{}, &out)
		if !strings.HasPrefix(out.String(), test.says) || fmt.Sprint(err) != test.err {
			t.Errorf("%+v: got %q and %v, want %q and %s", test.results, &out, err, test.says, test.err)
		}
	}
}
