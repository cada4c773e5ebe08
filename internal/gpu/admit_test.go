package gpu

import (
	"errors"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

var preloadTwo = kernel{body: "s_nop 0\n.p2align 8", directives: ".amdhsa_user_sgpr_kernarg_preload_length 2"}

func TestRefusals(t *testing.T) {
	r := newRig(t, Config{})
	data, plain := r.words(2), r.load(setWord1)
	kernelOf := func(c *Code) vm.Addr { return r.dispatch(c, data, 1, 1).Kernel }
	greedy := r.load(kernel{vgprs: 256})
	preloading := r.load(preloadTwo)
	truncated := r.load(kernel{directives: preloadTwo.directives})
	unlinked, err := r.device.Load(r.root, plain.Object)
	testenv.Check(t, err)
	unloaded := r.load(setWord1)
	unloaded.Unload()
	elsewhere := r.spaces.Register(vm.NewRoot())

	const most = 1<<32 - 1
	for name, c := range map[string]struct {
		edit func(*Dispatch)
		want error
		says string
	}{
		"null kernel":     {func(d *Dispatch) { d.Kernel = 0 }, ErrKernel, "descriptor at 0x0"},
		"last address":    {func(d *Dispatch) { d.Kernel = 1<<64 - 1 }, ErrKernel, ""},
		"no descriptor":   {func(d *Dispatch) { d.Kernel += 4 }, ErrKernel, ""},
		"unlinked":        {func(d *Dispatch) { d.Kernel = kernelOf(unlinked) }, ErrKernel, ""},
		"unloaded":        {func(d *Dispatch) { d.Kernel = kernelOf(unloaded) }, ErrKernel, ""},
		"another space":   {func(d *Dispatch) { d.Space = elsewhere }, ErrKernel, ""},
		"no space":        {func(d *Dispatch) { d.Space = vm.Handle{} }, ErrRevoked, ""},
		"entry":           {func(d *Dispatch) { d.Kernel = kernelOf(truncated) }, ErrKernel, "entry point"},
		"empty workgroup": {func(d *Dispatch) { d.Workgroup[2] = 0 }, ErrWorkgroup, "64 x 1 x 0"},
		"large workgroup": {func(d *Dispatch) { d.Workgroup = [3]uint16{5, 5, 41} }, ErrWorkgroup, "probe(int*)"},
		"endless grid":    {func(d *Dispatch) { d.Grid = [3]uint32{most, most, most} }, ErrGrid, ""},
		"LDS":             {func(d *Dispatch) { d.GroupSize = 65537 }, ErrLDS, "has 65536"},
		"scratch":         {func(d *Dispatch) { d.PrivateSize = most }, ErrScratch, "allows 131056"},
		"registers": {
			func(d *Dispatch) { d.Kernel, d.Workgroup[0] = kernelOf(greedy), 513 },
			ErrRegisters, "room for 512 work-items",
		},
		"arguments": {func(d *Dispatch) { d.Kernel, d.Kernarg = kernelOf(preloading), 0 }, ErrKernarg, "null pointer"},
	} {
		d := r.dispatch(plain, data, 1, 64)
		c.edit(d)
		if err := r.try(d); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %v and %q", name, err, c.want, c.says)
		}
	}
	r.wantWords(data, all(0))

	r.device.Close()
	if err := r.try(r.dispatch(plain, data, 1, 64)); !errors.Is(err, ErrClosed) {
		t.Errorf("a closed device gave %v", err)
	}
}
