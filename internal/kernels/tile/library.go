package tile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
)

// A Library builds, loads and launches the kernels of one problem. It is safe for concurrent use.
type Library struct {
	Device   *wavetank.Device
	Problem  string // the source that follows tile.h
	Prebuilt fs.FS  // holds what [Prebuild] made
	Compiler string // as in [compile.Config]

	mu      sync.Mutex
	modules map[moduleKey]*module
}

// Kernels are built in fixed batches, which spares most of the compiler's start-up,
// and lets any request find them in the cache.
const batchSize = 12

type moduleKey struct {
	family string
	first  int // of its kernels
}

type module struct {
	mu     sync.Mutex
	object []byte
	loaded *wavetank.Module
}

// batchOf returns the first kernel that is built with another, and all of them.
func (f *Family) batchOf(index int) (first int, kernels []Kernel) {
	if index < f.Usual {
		return 0, f.Kernels[:f.Usual]
	}
	first = index - (index-f.Usual)%batchSize
	return first, f.Kernels[first:min(first+batchSize, len(f.Kernels))]
}

// PrebuiltName returns the file for the usual kernels. It changes with their source, so a stale one is never found.
func (f *Family) PrebuiltName(problem string) string {
	digest := sha256.Sum256(f.text(problem, f.Kernels[:f.Usual]))
	return fmt.Sprintf("%s-%x.zst", f.name, digest[:6])
}

// Prebuild returns the contents of that file.
func (f *Family) Prebuild(ctx context.Context, problem, compiler string) ([]byte, error) {
	object, err := f.build(ctx, portableName(f.gpu), problem, compiler, f.Kernels[:f.Usual])
	if err != nil {
		return nil, err
	}
	return zstd.EncodeTo(nil, object), nil
}

func (f *Family) build(ctx context.Context, gpu, problem, compiler string, kernels []Kernel) ([]byte, error) {
	config := compile.Config{GPU: gpu, Compiler: compiler, Options: []string{"-cl-std=clc++2021", "-nogpulib"}}
	return compile.Build(ctx, config, compile.Source{Name: f.name + ".cl", Text: f.text(problem, kernels)})
}

// locked returns the module of a kernel, built and locked.
func (l *Library) locked(ctx context.Context, f *Family, index int) (*module, error) {
	first, kernels := f.batchOf(index)
	key := moduleKey{f.name, first}
	l.mu.Lock()
	if l.modules == nil {
		l.modules = map[moduleKey]*module{}
	}
	m := cmp.Or(l.modules[key], new(module))
	l.modules[key] = m
	l.mu.Unlock()

	m.mu.Lock()
	if m.object != nil {
		return m, nil
	}
	packed, err := fs.ReadFile(l.Prebuilt, f.PrebuiltName(l.Problem))
	if err == nil && first == 0 {
		m.object, err = zstd.DecodeTo(nil, packed)
	} else {
		m.object, err = f.build(ctx, f.gpu.Name, l.Problem, l.Compiler, kernels)
	}
	if err != nil {
		m.object = nil
		m.mu.Unlock()
		return nil, fmt.Errorf("cannot build the kernel %s: %w", f.Kernels[index].Name(), err)
	}
	return m, nil
}

// Build makes sure that some kernels are built, with as many compilers at once as there are CPUs.
func (l *Library) Build(ctx context.Context, f *Family, indices []int) error {
	var firsts []int
	for _, index := range indices {
		if first, _ := f.batchOf(index); !slices.Contains(firsts, first) {
			firsts = append(firsts, first)
		}
	}
	errs := make([]error, len(firsts))
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for i, first := range firsts {
		group.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			m, err := l.locked(ctx, f, first)
			if err != nil {
				errs[i] = err
				return
			}
			m.mu.Unlock()
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// kernel loads one, anew if the device has changed its address space since the last time.
func (l *Library) kernel(ctx context.Context, p Partition) (*wavetank.Kernel, error) {
	m, err := l.locked(ctx, p.family, p.index)
	if err != nil {
		return nil, err
	}
	defer m.mu.Unlock()
	if m.loaded == nil || errors.Is(m.loaded.Kernels()[0].Check(wavetank.Shape{}), wavetank.ErrClosed) {
		m.loaded, err = l.Device.Load(m.object)
		if err != nil {
			return nil, err
		}
	}
	return m.loaded.Kernel(p.kernel().Name())
}

// Launch runs the kernel of a partition. The argument is the Problem of the source.
func (l *Library) Launch(ctx context.Context, p Partition, problem wavetank.Arg) error {
	k, err := l.kernel(ctx, p)
	if err != nil {
		return err
	}
	workspace, err := wavetank.Alloc[byte](l.Device, p.Workspace())
	if err != nil {
		return err
	}
	defer workspace.Free()
	p.arrivals, p.parts = workspace.Addr(), workspace.Addr()+uint64(p.partsAt())
	shape := wavetank.Shape{Grid: wavetank.Dim{X: p.groups}, Block: wavetank.Dim{X: p.family.threads(p.kernel())}}
	return k.Launch(ctx, shape, wavetank.Value(p.argument), problem)
}

// Absent reports whether there is no memory. A nil buffer is none, though it makes an interface that is not nil.
func Absent(memory interface{ Addr() uint64 }) bool {
	v := reflect.ValueOf(memory)
	return memory == nil || v.Kind() == reflect.Pointer && v.IsNil()
}
