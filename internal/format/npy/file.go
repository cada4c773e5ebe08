package npy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/textfile"
)

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// separators has the one that is written between the numbers of a row, for each name of text.
var separators = map[string]string{".csv": ",", ".tsv": "\t", ".txt": " "}

var (
	compressedNames = []string{".gz", ".bz2", ".xz", ".zst", ".lz4"}
	archiveNames    = []string{
		".npz", ".zip", ".tar", ".tgz", ".7z", ".pt", ".pth", ".pkl", ".safetensors", ".h5", ".mat", ".parquet", ".xlsx",
	}
)

// KindNamed returns the kind of file that a name promises.
func KindNamed(name string) filekind.Kind {
	switch ext := extension(name); {
	case ext == ".npy":
		return filekind.NPY
	case separators[ext] != "":
		return filekind.Numbers
	case slices.Contains(compressedNames, ext):
		return filekind.Compressed
	case slices.Contains(archiveNames, ext):
		return filekind.Archive
	case ext == ".json":
		return filekind.Text
	}
	return filekind.Raw
}

// HasRawName reports whether a name is one that people give to raw bytes.
func HasRawName(name string) bool { return extension(name) == ".raw" || extension(name) == ".bin" }

// Load reads a file's data as NumPy's format, as text or as raw elements. The last two are of the given type,
// which is zero if it is not known. The numbers of a text may take up to limit bytes. An error names the file.
func Load(name string, data []byte, t Type, limit int) (a Array, err error) {
	kind := kindOf(name, data)
	switch {
	case Holds(data) || kind == filekind.NPY:
		a, err = Decode(data)
	case kind == filekind.Numbers && KindNamed(name) == kind:
		return parseText(name, textfile.Decode(data), t, limit)
	case kind == filekind.Raw, kind == filekind.Text && t.Size == 1: // to a kernel, prose is an array of bytes
		a, err = Raw(cmp.Or(t, U8), data)
	default:
		err = notRaw(kind)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", name, err)
	}
	return a, nil
}

// CheckRaw fails if a file that is wanted for its bytes plainly stands for other ones.
func CheckRaw(name string, data []byte) error {
	if kind := kindOf(name, data); kind != filekind.Raw {
		return fmt.Errorf("%s is %s, and not raw bytes: if its bytes are meant, end its name in .raw", name, kind)
	}
	return nil
}

// kindOf goes by the data where a name promises too little, or is belied by it.
func kindOf(name string, data []byte) filekind.Kind {
	named, found := KindNamed(name), filekind.Of(data)
	switch {
	case extension(name) == ".raw":
		return filekind.Raw
	case found == filekind.Compressed, found == filekind.Archive:
		return found
	case named != filekind.Raw, found == filekind.Empty:
		return named
	}
	return found
}

func notRaw(kind filekind.Kind) error {
	advice := "save one array with numpy.save"
	switch kind {
	case filekind.Compressed:
		advice = "decompress it first"
	case filekind.Numbers, filekind.Text:
		advice = "end its name in .txt or .csv to read a table of numbers"
	}
	return fmt.Errorf("it is %s, and not raw elements: %s; if its bytes are meant, end its name in .raw", kind, advice)
}

// CheckName fails unless [Array.Save] writes what a name promises.
func CheckName(name string) error {
	if kind := KindNamed(name); kind != filekind.NPY && kind != filekind.Numbers && kind != filekind.Raw {
		return errors.New("that format is not written: end the name in .npy, .csv, .txt or .raw")
	}
	return nil
}

// Save returns the data for a file of some name.
func (a Array) Save(name string) []byte {
	switch KindNamed(name) {
	case filekind.NPY:
		return a.Encode()
	case filekind.Numbers:
		return a.formatText(separators[extension(name)])
	}
	return a.Data
}
