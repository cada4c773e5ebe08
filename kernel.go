package wavetank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/kernarg"
)

// Dim is a size or a position in three dimensions. In a size, a Y or Z of 0 counts as 1.
type Dim struct{ X, Y, Z int }

func dimOf(d [3]uint32) Dim { return Dim{int(d[0]), int(d[1]), int(d[2])} }

// Shape is how many work-items a launch has, as in HIP's <<<grid, block, shared>>>.
type Shape struct {
	Grid        Dim // in workgroups; with an X of 0, nothing runs
	Block       Dim // the work-items of one
	SharedBytes int // of LDS, beyond what the kernel declares
}

// Cover returns the shape of one dimension whose workgroups of some size cover n work-items.
func Cover(n, block int) Shape {
	return Shape{Grid: Dim{X: min((n+block-1)/max(block, 1), n)}, Block: Dim{X: block}}
}

// Kernel is an entry point of a [Module].
type Kernel struct {
	module     *Module
	code       codeobj.Kernel
	name       string
	descriptor uint64
}

// Name returns the kernel's name, demangled.
func (k *Kernel) Name() string { return k.name }

// A Parameter describes what a kernel takes in one place.
type Parameter struct {
	Name      string // often empty
	Size      int    // of a value, or of a pointer
	IsPointer bool
	// Type is that of the value or of what is pointed to, such as "f32" or "u8".
	// It is empty unless that is known to be a number.
	Type string
}

// Parameters lists what the kernel takes. Assembly without metadata has none listed.
func (k *Kernel) Parameters() []Parameter {
	all, _ := kernarg.Parameters(&k.code)
	var described []Parameter
	for _, p := range all {
		isPointer := kernarg.Kind(p.Kind) != kernarg.Value
		described = append(described, Parameter{p.Name, int(p.Size), isPointer, p.Number.Name})
	}
	return described
}

// Check returns the error with which [Kernel.Launch] would refuse a shape or arguments.
func (k *Kernel) Check(shape Shape, args ...Arg) error {
	d := k.module.device
	d.mu.RLock()
	defer d.mu.RUnlock()
	_, err := k.prepare(shape, args)
	return err
}

// Launch runs the kernel, and returns once it has ended. If ctx ends first, so
// does the kernel, and the error is the context's cause. The arguments are
// checked against the kernel's metadata, and its hidden ones are filled in.
func (k *Kernel) Launch(ctx context.Context, shape Shape, args ...Arg) error {
	d := k.module.device
	d.mu.RLock()
	admitted := sync.OnceFunc(d.mu.RUnlock)
	defer admitted()
	l, err := k.prepare(shape, args)
	if err != nil {
		return err
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	d.launches.Add(1)
	defer d.launches.Done()
	q, err := d.takeQueue()
	if err != nil {
		return fmt.Errorf("cannot launch %s: %w", k.name, err)
	}
	err = q.run(ctx, l, admitted)
	admitted() // closing a queue waits for its server, which may need the lock
	d.giveQueue(q, err == nil)
	return err
}

// launch is a kernel with arguments that suit it.
type launch struct {
	*Kernel
	kernarg.Launch
	args []kernarg.Arg
}

// prepare needs the device's lock.
func (k *Kernel) prepare(shape Shape, args []Arg) (l launch, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot launch %s: %w", k.name, err)
		}
	}()
	d := k.module.device
	switch err := d.check(k.module.space); {
	case err != nil:
		return l, err
	case k.module.closed.Load():
		return l, fmt.Errorf("its module is %w", ErrClosed)
	}
	l.Kernel = k
	for i, a := range args {
		if a == nil {
			a = Pointer(0)
		}
		encoded, err := a.encode(d)
		if err != nil {
			return l, marked{fmt.Errorf("argument %d: %w", i+1, err), ErrArguments}
		}
		l.args = append(l.args, encoded)
	}
	if err := kernarg.Check(&k.code, l.args); err != nil {
		return l, marked{err, ErrArguments}
	}
	l.Launch, err = k.fit(shape)
	if err != nil {
		return l, marked{err, ErrArguments}
	}
	return l, nil
}

func (k *Kernel) fit(shape Shape) (l kernarg.Launch, err error) {
	sizes := func(d Dim) [3]int { return [3]int{d.X, cmp.Or(d.Y, 1), cmp.Or(d.Z, 1)} }
	grid, block, items := sizes(shape.Grid), sizes(shape.Block), 1
	most := int(cmp.Or(k.code.Metadata().MaxWorkgroup, math.MaxUint16))
	for i := range grid {
		items *= min(block[i], most+1)
		if block[i] < 1 || items > most {
			return l, fmt.Errorf("a block of %d x %d x %d, where it allows from 1 to %d work-items",
				block[0], block[1], block[2], most)
		}
		if grid[i] < 0 || grid[i] > math.MaxUint32/block[i] {
			return l, fmt.Errorf("a grid of %d x %d x %d blocks, where each dimension holds fewer than 2^32 work-items",
				grid[0], grid[1], grid[2])
		}
		l.Grid[i], l.Block[i] = uint32(grid[i]), uint32(block[i])
	}
	if only := k.code.Metadata().Workgroup; len(only) == len(block) && !slices.Equal(only, l.Block[:]) {
		return l, fmt.Errorf("it requires a block of %d x %d x %d", only[0], only[1], only[2])
	}
	if shape.SharedBytes < 0 || shape.SharedBytes > math.MaxInt32 {
		return l, fmt.Errorf("%d bytes of shared memory", shape.SharedBytes)
	}
	l.SharedBytes = uint32(shape.SharedBytes)
	return l, nil
}
