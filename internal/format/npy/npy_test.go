package npy

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// numpy runs a script in dir, with Debian's Python.
func numpy(t *testing.T, dir, script string) {
	t.Helper()
	if _, err := os.Stat("/usr/lib/python3/dist-packages/numpy"); err != nil {
		testenv.Missing(t, "python3-numpy")
	}
	testenv.Run(t, []byte("import os, sys, numpy as np\nos.chdir(sys.argv[1])\n"+script), "/usr/bin/python3", "-", dir)
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	testenv.Check(t, err)
	return data
}

func TestFilesAgreeWithNumPys(t *testing.T) {
	dir := t.TempDir()
	numpy(t, dir, `
for i, kind in enumerate("i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()):
    for j, shape in enumerate([(), (0,), (24,), (2, 3, 4)]):
        a = np.arange(int(np.prod(shape))).reshape(shape).astype(kind)
        np.save(f"{i}-{j}.npy", a)
        with open(f"{i}-{j}.npy.odd", "wb") as f:
            np.lib.format.write_array(f, a.astype(">" + kind, order="F"), version=(1 + j % 3, 0))
bad = dict(complex=np.ones(2, "c8"), text=np.array(["a"]), record=np.ones(2, "i4,f4"),
           object=np.array([None]), date=np.zeros(1, "M8[s]"))
for name, a in bad.items():
    with open(name + ".bad", "wb") as f:
        np.save(f, a)`)
	plain, _ := filepath.Glob(dir + "/*.npy")
	for _, path := range plain {
		want := read(t, path)
		for _, data := range [][]byte{want, read(t, path+".odd")} {
			a, err := Decode(data)
			if err != nil || a.Len() > 0 && a.At(a.Len()-1).Float != float64(a.Len()-1) {
				t.Fatalf("%q gives %v, %v", data, a, err)
			}
			// NumPy's releases pad the header differently.
			squeeze := func(b []byte) []byte { return bytes.ReplaceAll(b[10:], []byte(" "), nil) }
			if got := a.Encode(); !bytes.Equal(squeeze(got), squeeze(want)) || (len(got)-len(a.Data))%64 != 0 {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		}
		for n := range want {
			if _, err := Decode(want[:n]); err == nil {
				t.Fatalf("%q is read", want[:n])
			}
		}
	}
	bad, _ := filepath.Glob(dir + "/*.bad")
	for _, path := range bad {
		if _, err := Decode(read(t, path)); err == nil || !strings.Contains(err.Error(), "not plain numbers") {
			t.Errorf("%s: %v", path, err)
		}
	}
	if len(plain) != 44 || len(bad) != 5 {
		t.Errorf("NumPy wrote %d and %d files", len(plain), len(bad))
	}
}

func TestRoundingAgreesWithNumPys(t *testing.T) {
	random, dir, doubles := rand.New(rand.NewPCG(1, 2)), t.TempDir(), Array{Type: F64, Shape: Shape{20000}}
	for range doubles.Shape[0] { // few bits make many ties
		x := math.Ldexp(float64(random.IntN(1<<13)-1<<12), random.IntN(40)-37)
		doubles.Data, _ = F64.Append(doubles.Data, floatNumber(x))
	}
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "doubles.npy"), doubles.Encode(), 0o644))
	numpy(t, dir, `np.load("doubles.npy").astype("f2").tofile("halves")`)
	if halves, err := doubles.As(F16); err != nil || !bytes.Equal(halves.Data, read(t, dir, "halves")) {
		t.Errorf("the halves differ: %v", err)
	}
}

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"i8 -128": "\x80", "i8 128": "", "u8 -1": "",
		"u16 0xFFfe": "\xfe\xff", "i16 1e3": "\xe8\x03", "i32 1.5": "", "i8 010": "\x0a",
		"u64 18446744073709551615": "\xff\xff\xff\xff\xff\xff\xff\xff",
		"i64 -9223372036854775807": "\x01\x00\x00\x00\x00\x00\x00\x80",
		"bf16 -1.5":                "\xc0\xbf", "float16 65504": "\xff\x7b", "f16 70000": "", "f16 -inf": "\x00\xfc",
		"f32 -0": "\x00\x00\x00\x80", "i32 nan": "", "i32 --1": "", "f32 1,5": "", "f32 ": "",
	} {
		name, number, _ := strings.Cut(text, " ")
		typ, _ := TypeNamed(name)
		var got []byte
		n, err := ParseNumber(number)
		if err == nil {
			got, err = typ.Append(nil, n)
		}
		if string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}

func TestDifferences(t *testing.T) {
	array := func(name string, numbers ...string) (a Array) {
		a.Type, _ = TypeNamed(name)
		for _, text := range numbers {
			n, _ := ParseNumber(text)
			a.Data, _ = a.Type.Append(a.Data, n)
		}
		a.Shape = Shape{2, len(numbers) / 2}
		return a
	}
	got, want := array("f32", "100", "nan", "inf", "1", "nan", "5"), array("f64", "101", "nan", "inf", "1.2", "1", "inf")
	count, first := got.Differences(want, Tolerance{0.01, 0.01}, 2)
	if count != 3 || !slices.Equal(first, []string{"[1, 0] is 1, expected 1.2", "[1, 1] is NaN, expected 1"}) {
		t.Errorf("%d differ: %q", count, first)
	}
	got, want = array("i64", "9007199254740993", "-1"), array("u64", "9007199254740992", "1")
	if count, _ := got.Differences(want, Tolerance{}, 0); count != 2 {
		t.Errorf("%d integers differ", count)
	}
}
