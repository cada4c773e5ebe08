package wavetank_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/testenv"
)

// TestMain keeps what the tests compile for their next run, but out of the user's cache.
func TestMain(m *testing.M) {
	if err := os.Setenv("WAVETANK_CACHE", testenv.Must(filepath.Abs("build/test/cache"))); err != nil {
		panic(err)
	}
	m.Run()
}

// fixture is a device, with the test kernels.
type fixture struct {
	*testing.T
	*wavetank.Device
	module *wavetank.Module
}

func open(t *testing.T, config wavetank.Config) *fixture {
	t.Helper()
	f := &fixture{T: t, Device: testenv.Must(wavetank.Open(config))}
	t.Cleanup(func() { f.check(f.Close()) })
	f.load()
	return f
}

func (f *fixture) load() {
	f.Helper()
	testenv.Tool(f, "hipcc") // it comes with HIP's headers
	if f.GPU() != "gfx90a" {
		testenv.ROCm(f) // for its device libraries
	}
	f.module = f.compile(testenv.Must(compile.ReadSource("testdata/kernels.hip")))
}

func (f *fixture) compile(source compile.Source) *wavetank.Module {
	object := testenv.Must(compile.Build(f.Context(), compile.Config{GPU: f.GPU()}, source))
	return testenv.Must(f.Load(object))
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// want requires an error that is of a kind, and says some things.
func (f *fixture) want(err, kind error, texts ...string) {
	f.Helper()
	for _, text := range append(texts, "") {
		if err == nil || !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
			f.Fatalf("got %v, want %v with %q", err, kind, text)
		}
	}
}

func (f *fixture) kernel(name string) *wavetank.Kernel { return testenv.Must(f.module.Kernel(name)) }

var one = wavetank.Cover(1, 1)

// gate is a running kernel that waits to be opened, and then reads a 7 from a buffer.
type gate struct {
	flags *wavetank.Pinned[uint32]
	word  *wavetank.Buffer[uint32]
	*wavetank.Stream
}

func (f *fixture) startGate(s *wavetank.Stream) gate {
	g := gate{
		flags:  testenv.Must(wavetank.AllocPinned[uint32](f.Device, 3)),
		word:   testenv.Must(wavetank.Upload(f.Device, []uint32{7})),
		Stream: s,
	}
	s.Launch(f.kernel("gate"), one, g.flags, g.word)
	for atomic.LoadUint32(&g.flags.Data[0]) == 0 {
		runtime.Gosched()
	}
	return g
}

func (g gate) open() error {
	atomic.StoreUint32(&g.flags.Data[1], 1)
	return g.Wait()
}
