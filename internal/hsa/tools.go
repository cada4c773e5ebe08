package hsa

import (
	"bytes"
	"debug/elf"

	"github.com/wavetank/wavetank/internal/finding"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/lines"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/tool/check"
	"github.com/wavetank/wavetank/internal/tool/profile"
	"github.com/wavetank/wavetank/internal/vm"
)

// tools holds the one that the settings ask for, if any. It outlives a runtime, as its results must.
type tools struct {
	checker  *check.Checker
	profiler *profile.Profiler
	stack    func() lines.Stack
}

func newTools(s settings.Settings, host Host, found func()) (t tools, err error) {
	if err := s.CheckTools(); err != nil {
		return t, err
	}
	if t.stack = host.Stack; s.Profile {
		t.profiler = profile.New()
	}
	if s.Check == 0 {
		return t, nil
	}
	config := check.Config{Kinds: s.Check, Strict: s.Strict, Zeroed: host.PromisesZeros, Found: found}
	if s.Kernel != "" {
		config.Kernels, err = finding.ParsePattern(s.Kernel)
	}
	if s.Suppressions != "" && err == nil {
		config.Suppressions, err = finding.ReadSuppressions(s.Suppressions)
	}
	if !s.Strict && err == nil {
		var known finding.Suppressions
		known, err = finding.Known()
		config.Suppressions = append(config.Suppressions, known...)
	}
	t.checker = check.New(config)
	return t, err
}

// attach gives a device its tool, which takes the observer's place, since it adds instructions of its own.
func (t tools) attach(config *gpu.Config, root *vm.Root) {
	switch {
	case t.profiler != nil:
		config.Tool, config.Observer, config.Threads = t.profiler, nil, 1
	case t.checker != nil:
		if config.Tool, config.Observer, root.Quarantine = t.checker, nil, check.Quarantine; t.checker.Follows() {
			config.Threads = 1
		}
	}
	if config.Shuffle != 0 {
		config.Threads = 1
	}
}

// linesOf keeps a code object's debug information, if a tool may ask for it.
func (t tools) linesOf(object []byte) *lines.Table {
	if t.checker == nil && t.profiler == nil || !bytes.Contains(object, []byte("debug_line")) {
		return nil
	}
	kept := bytes.NewReader(bytes.Clone(object))
	return lines.New(func() (*elf.File, error) { return elf.NewFile(kept) })
}

func (t tools) caller() lines.Stack {
	if t.stack == nil {
		return nil
	}
	return t.stack()
}

func (t tools) allocated(m *vm.Mapping) {
	if t.checker != nil {
		t.checker.Allocated(m, t.caller())
	}
}

func (t tools) freed(m *vm.Mapping) {
	if t.checker != nil {
		t.checker.Freed(m, t.caller())
	}
}

// copied takes no source for a fill.
func (t tools) copied(root *vm.Root, to, from []byte) {
	if t.checker != nil {
		t.checker.Copied(root, vm.AddrOf(to), vm.AddrOf(from), len(to))
	}
}

// Findings returns what the checks have found so far.
func (r *Runtime) Findings() []finding.Finding {
	if r.tools.checker == nil {
		return nil
	}
	return r.tools.checker.Findings()
}
