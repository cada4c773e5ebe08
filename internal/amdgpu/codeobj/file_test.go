package codeobj

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// bundled packs data for gfx90a and gfx942 with LLVM's own tool.
func bundled(t testing.TB, first, second []byte, flags ...string) []byte {
	t.Helper()
	out := filepath.Join(t.TempDir(), "bundle")
	testenv.Run(t, nil, testenv.Bundler(t), append(flags, "--type=o", "--output="+out,
		"--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-,hip-amdgcn-amd-amdhsa--gfx942",
		"--input=/dev/null", "--input="+store(t, "first", first), "--input="+store(t, "second", second))...)
	return contents(t, out)
}

// version1 compresses a bundle with zlib as LLVM 18 did, without its total size.
func version1(plain []byte) []byte {
	out := bytes.NewBufferString("CCOB\x01\x00\x00\x00")
	out.Write(binary.LittleEndian.AppendUint32(nil, uint32(len(plain))))
	out.WriteString("hashhash")
	w := zlib.NewWriter(out)
	_, _ = w.Write(plain)
	_ = w.Close()
	return out.Bytes()
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func bundlesOfEachKind(t testing.TB, first, second []byte) map[string][]byte {
	t.Helper()
	kinds := map[string][]byte{
		"plain":   bundled(t, first, second),
		"aligned": bundled(t, first, second, "--bundle-align=4096"),
	}
	kinds["version 1"] = version1(kinds["plain"])
	for _, version := range []string{"2", "3"} {
		t.Setenv("COMPRESSED_BUNDLE_FORMAT_VERSION", version)
		kinds["version "+version] = bundled(t, first, second, "--compress")
	}
	return kinds
}

func TestBundlesGiveBackWhatWentIn(t *testing.T) {
	// The first holds a bundle's magic, which must not be taken for a bundle.
	inputs := [][]byte{append(noise(9000), plainMagic...), []byte("the second")}
	for kind, one := range bundlesOfEachKind(t, inputs[0], inputs[1]) {
		padded := slices.Concat(one, make([]byte, PageSize-len(one)%PageSize))
		entries, err := listEntries(inMemory(slices.Concat(padded, padded)))
		if err != nil || len(entries) != 4 {
			t.Errorf("%s: got %d entries, %v; want 4", kind, len(entries), err)
		}
		for i, e := range entries {
			data, err := e.Data()
			want := []TargetID{"gfx90a:xnack-", "gfx942"}[i%2]
			if e.Target != want || err != nil || !bytes.Equal(data, inputs[i%2]) {
				t.Errorf("%s, entry %d: got %d bytes for %s, %v; want %d for %s",
					kind, i, len(data), e.Target, err, len(inputs[i%2]), want)
			}
		}
	}
}

func TestOpenFindsTheCodeInEachKindOfFile(t *testing.T) {
	for _, test := range []struct {
		kind, path string
		want       []TargetID
	}{
		{"code object", compile(t, "--offload-arch=gfx942"), []TargetID{"gfx942"}},
		{"library",
			library(t, "--offload-arch=gfx942 --offload-compress", "--offload-arch=gfx90a:xnack-", "--offload-arch=gfx942"),
			[]TargetID{"gfx942", "gfx90a:xnack-", "gfx942"}},
		{"hipcc's program",
			produce(t, "", "hipcc -nogpuinc testdata/kernels.hip --offload-arch=gfx90a",
				store(t, "main.cpp", []byte("int main() {}"))),
			[]TargetID{"gfx90a"}},
		{"plain program", testenv.Tool(t, "sh"), nil},
		{"text", "testdata/kernels.hip", nil},
		{"empty file", store(t, "empty", nil), nil},
	} {
		f, err := Open(test.path)
		if err != nil {
			t.Fatalf("%s: %v", test.kind, err)
		}
		var got []TargetID
		for _, e := range f.Entries {
			got = append(got, e.Target)
			data, err := e.Data()
			if err != nil {
				t.Fatalf("%s: %v", test.kind, err)
			}
			if o, err := Parse(data); err != nil || o.Target != e.Target {
				t.Errorf("%s: the entry for %s parses as %+v, %v", test.kind, e.Target, o, err)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.kind, got, test.want)
		}
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	}
	_, err := Open(t.TempDir())
	wantError(t, err, "not a regular file")
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestListingReadsLittleOfALargeFile(t *testing.T) {
	large := noise(4 << 20)
	for kind, data := range bundlesOfEachKind(t, large, large[:100]) {
		s := inMemory(hostObject(t, data))
		counter := &countingReader{ReaderAt: s.r}
		entries, err := listEntries(source{r: counter, size: s.size})
		if err != nil || len(entries) != 2 || counter.bytes > len(large)/16 {
			t.Errorf("%s: read %d bytes of %d to find %d entries, %v", kind, counter.bytes, s.size, len(entries), err)
		}
	}
}

// readAll lists and reads everything in a file.
func readAll(data []byte) error {
	entries, err := listEntries(inMemory(data))
	for i := 0; err == nil && i < len(entries); i++ {
		_, err = entries[i].Data()
	}
	return err
}

func TestDamagedBundlesAreRefused(t *testing.T) {
	kinds := bundlesOfEachKind(t, noise(300), noise(200))
	huge := bytes.Repeat([]byte{0x7f}, 8)
	secondRow := 32 + 24 + binary.LittleEndian.Uint64(kinds["plain"][48:])
	secondAtStart := patched(kinds["plain"], secondRow, make([]byte, 8)...)
	for reason, data := range map[string][]byte{
		"entries, past the limit":            patched(kinds["plain"], 24, huge...),
		"bytes, past the limit of 1024":      patched(kinds["plain"], 48, huge...),
		"not the start of an offload bundle": append(slices.Clone(kinds["plain"]), "junk"...),
		"past the limit of 128":              version1(patched(kinds["plain"], 24, 129)),
		"has version 9":                      patched(kinds["version 3"], 4, 9),
		"neither zlib nor zstd":              patched(kinds["version 3"], 6, 2),
		"past the limit of 64 GiB":           patched(kinds["version 3"], 16, huge...),
		"shorter than its own header":        patched(kinds["version 2"], 8, 0, 0, 0, 0),
		"is damaged":                         patched(kinds["version 2"], 24, 0),
		"its entries overlap":                patched(secondAtStart, secondRow+8, 0x58, 2),
		"something other than a bundle":      version1(noise(100)),
	} {
		wantError(t, readAll(data), reason)
	}
	for _, kind := range []string{"plain", "version 2", "version 3"} {
		for size := len(plainMagic); size < len(kinds[kind]); size++ {
			if err := readAll(kinds[kind][:size]); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%s, cut to %d bytes: %v", kind, size, err)
			}
		}
	}
}

// smallFiles returns each kind of bundle, and a host's object that holds one.
func smallFiles(t testing.TB) map[string][]byte {
	files := bundlesOfEachKind(t, noise(50), bytes.Repeat([]byte("code"), 50))
	files["host"] = hostObject(t, files["plain"])
	return files
}

// hostObject returns an object file for the host, which holds a bundle.
func hostObject(t testing.TB, bundle []byte) []byte {
	text := ".section .hip_fatbin,\"a\"\n.incbin \"" + store(t, "bundle", bundle) + "\""
	return contents(t, assemble(t, text, "-triple x86_64-linux"))
}

func TestABundleCannotBalloon(t *testing.T) {
	zeros := bundled(t, make([]byte, freeExpansion*3/4), []byte("code"), "--compress")
	if err := readAll(zeros); err != nil {
		t.Errorf("a large array of zeros is refused: %v", err)
	}
	testenv.Frugally(t, func() {
		wantError(t, readAll(bytes.Repeat(zeros, 100)), "compressed bundles expand to more than", "--offload-compress")
	})
}

func FuzzBundle(f *testing.F) {
	for _, data := range smallFiles(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.Frugally(t, func() {
			entries, _ := listEntries(inMemory(data))
			for _, e := range entries {
				if code, err := e.Data(); err == nil && uint64(len(code)) != e.Size {
					t.Errorf("an entry of %d bytes gave %d", e.Size, len(code))
				}
			}
		})
	})
}

func TestCorruptFilesAreReadOrRefused(t *testing.T) {
	for kind, good := range smallFiles(t) {
		random, refused := rand.New(rand.NewPCG(3, 4)), 0
		for range 2000 {
			if readAll(corrupt(random, good)) != nil {
				refused++
			}
		}
		if refused == 0 {
			t.Errorf("%s: no corruption was noticed", kind)
		}
	}
}

func TestListingACompressedBundleAllocatesLittle(t *testing.T) {
	large := bytes.Repeat(noise(1000), 20_000)
	data := bundlesOfEachKind(t, large, []byte("the second"))["version 3"]
	var entries []Entry
	var err error
	used := testenv.Allocated(func() { entries, err = listEntries(inMemory(data)) })
	if err != nil || len(entries) != 2 || used > uint64(len(large)/8) {
		t.Errorf("allocated %d bytes for %d entries (%v)", used, len(entries), err)
	}
}
