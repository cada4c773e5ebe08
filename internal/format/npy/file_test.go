package npy

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// describe loads a file, and spells its shape and elements, or the error.
func describe(name, data string, t Type) string {
	a, err := Load(name, []byte(data), t, 1<<20)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(a.Shape, ": ", strings.Join(strings.Fields(string(a.formatText(" "))), " "))
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"1.5,-2\n3,4",
		"1.500e+00 -2.000e+00\n3.000e+00 4.000e+00\n",
		"# title\n  1.5,\t-2, # first\n\n3,\t4,\n",
		"\ufeffx,y\r\n\"1.5\",\"\u22122\"\r\n3,4\r\n,\r\n",
		"sep=;\rx;y\r1.5;-2\r3;4",
		"first x\tthen y\n1.5\t-2\n3\t4\n",
		"\xff\xfe1\x00.\x005\x00,\x00-\x002\x00\n\x003\x00,\x004\x00",
	} {
		if got := describe("t.CSV", text, F32); got != "2x2: 1.5 -2 3 4" {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestDoubtfulTablesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"1,2\n3\n":                   "t.txt:2: this row has 1 values",
		"1,,2\n":                     "t.txt:1: column 2: the cell is empty",
		"1\t\t2\n":                   "t.txt:1: column 2: the cell is empty",
		",0,1\n0,5,6\n":              "no column of row numbers",
		"1,2\n,\n3,4\n":              "t.txt:3: a row above",
		"1,5;2,5\n":                  "a comma in it",
		"1,5\t2,5\n":                 "a comma in it",
		"0,05\n":                     "a comma in it",
		"NA\n1\n":                    `t.txt:1: column 1: "NA" is not a number`,
		"x\ny\n1\n":                  `t.txt:2: column 1: "y" is not a number`,
		"[1. 2. ... 3.]\n":           "is not a number",
		"#DIV/0!,1\n2,3\n":           `"#DIV/0!" is not a number`,
		"1\n\"\"\n":                  "t.txt:2: the cell is empty",
		"1e39\n":                     "does not fit",
		"x\n":                        "holds no numbers",
		"\x00\x00\x80\x3f":           "is not a number",
		strings.Repeat("1\n", 1<<19): "past the limit",
	} {
		if got := describe("t.txt", text, F32); !strings.Contains(got, want) {
			t.Errorf("%.40q gives %.80s, want %s", text, got, want)
		}
	}
	if got := describe("t.txt", "1", Type{}); !strings.Contains(got, "nothing tells the type") {
		t.Errorf("without a type, got %s", got)
	}
}

func TestBytesThatLookLikeText(t *testing.T) {
	if got := describe("x.raw", "1 2\n", U8); got != "4: 49 32 50 10" {
		t.Errorf("by the name, got %s", got)
	}
	if got := describe("x", "Hi\n", U8); got != "3: 72 105 10" {
		t.Errorf("by the type, got %s", got)
	}
}

func TestTextAgreesWithNumPys(t *testing.T) {
	dir := t.TempDir()
	numpy(t, dir, `
a = np.random.default_rng(1).normal(size=(50, 4)).astype("f4")
a[0, :3] = np.nan, np.inf, -np.inf
a.tofile("want")
np.savetxt("a.txt", a, header="four columns")
np.savetxt("a.csv", a, delimiter=",")
for name in "bad", "bad.bin", "bad.dat", "bad.gz", "bad.bz2":
    np.savetxt(name, a)
np.savez("bad.npz", a)`)
	for _, name := range []string{"a.txt", "a.csv"} {
		a, err := Load(name, read(t, dir, name), F32, MaxBytes)
		if err != nil || a.Shape.String() != "50x4" || !bytes.Equal(a.Data, read(t, dir, "want")) {
			t.Fatalf("%s gives %v, %v", name, a, err)
		}
		testenv.Check(t, os.WriteFile(filepath.Join(dir, "our-"+name), a.Save(name), 0o666))
	}
	numpy(t, dir, `
for a in np.loadtxt("our-a.txt", "f4"), np.loadtxt("our-a.csv", "f4", delimiter=","):
    np.testing.assert_array_equal(a, np.fromfile("want", "f4").reshape(50, 4))`)
	for _, name := range []string{"bad", "bad.bin", "bad.dat", "bad.gz", "bad.bz2", "bad.npz"} {
		for _, as := range []string{name, "x"} {
			if got := describe(as, string(read(t, dir, name)), F32); !strings.Contains(got, "not raw elements") {
				t.Errorf("%s as %s gives %.80s", name, as, got)
			}
		}
	}
}
