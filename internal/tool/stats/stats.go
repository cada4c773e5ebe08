// Package stats counts the work of a device, by kernel and by instruction.
//
// Counts only grow, and outlive the code that they came from.
package stats

import (
	"maps"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/gpu"
)

// Kernel is the work of all dispatches of one kernel.
type Kernel struct {
	Name string `json:"name"` // demangled
	gpu.Counts
}

// Instruction says how often one kind of instruction ran.
type Instruction struct {
	Mnemonic string `json:"mnemonic"`
	Count    uint64 `json:"wave_instructions"`
	// Approximation says how the results may differ from the hardware's, if they may.
	Approximation string `json:"approximation,omitempty"`
}

// Collector is a [gpu.Observer] that sums the dispatches of each kernel.
// Kernels of one name count as one, whichever code object they came from. The
// zero value is empty, and safe for concurrent use.
type Collector struct {
	mu     sync.Mutex
	totals map[string]gpu.Counts // by mangled name
	kinds  map[ir.Label]uint64
}

// Dispatched adds work to the kernel's total.
func (c *Collector) Dispatched(kernel *codeobj.Kernel, work gpu.Counts) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.totals == nil {
		c.totals = map[string]gpu.Counts{}
	}
	work.Add(c.totals[kernel.Name])
	c.totals[kernel.Name] = work
}

// Kernels returns the totals so far, in the order of the kernels' symbols.
func (c *Collector) Kernels() []Kernel {
	c.mu.Lock()
	totals := maps.Clone(c.totals)
	c.mu.Unlock()
	var kernels []Kernel
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		kernels = append(kernels, Kernel{Name: codeobj.Demangle(name), Counts: totals[name]})
	}
	return kernels
}

// Executed adds to the count of a kind of instruction.
func (c *Collector) Executed(kind ir.Label, times uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds == nil {
		c.kinds = map[ir.Label]uint64{}
	}
	c.kinds[kind] += times
}

// Instructions returns the counts so far, in no order.
func (c *Collector) Instructions() (all []Instruction) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for kind, times := range c.kinds {
		all = append(all, Instruction{Mnemonic: kind.Name, Count: times, Approximation: kind.Approximation})
	}
	return all
}
