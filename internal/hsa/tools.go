package hsa

import (
	"bytes"
	"debug/elf"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/check"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/profile"
	"github.com/wavetank/wavetank/internal/vm"
)

// tools holds the one that the settings ask for, if any. It outlives a runtime, as its results must.
type tools struct {
	checker  *check.Checker
	profiler *profile.Profiler
	monitor  *monitor // nil if nobody wants to know what the kernels did
	stack    func() lines.Stack

	suppressions finding.Suppressions
}

func newTools(s settings.Settings, host Host, j *journal) (t tools, err error) {
	if err := s.CheckTools(); err != nil {
		return t, err
	}
	t.stack = host.Stack
	if s.Profile {
		t.profiler = profile.New()
	}
	var config check.Config
	if s.Check != 0 {
		config, err = checkConfig(s)
		if err != nil {
			return t, err
		}
		config.Zeroed, config.Found = host.PromisesZeros, j.keepFindings
		t.checker, t.suppressions = check.New(config), config.Suppressions
	}
	if s.Stats != "" || j.keeper.Collected() && (s.Reported || s.Check != 0) {
		t.monitor = &monitor{journal: j, checks: s.Check != 0, kernels: config.Kernels, suppressions: t.suppressions}
	}
	return t, nil
}

func checkConfig(s settings.Settings) (config check.Config, err error) {
	config = check.Config{Kinds: s.Check, Strict: s.Strict}
	if s.Kernel != "" {
		config.Kernels, err = finding.ParsePattern(s.Kernel)
		if err != nil {
			return config, err
		}
	}
	config.Suppressions, err = finding.ReadSuppressions(s.Suppressions)
	if err != nil || s.Strict {
		return config, err
	}
	known, err := finding.Known()
	config.Suppressions = append(config.Suppressions, known...)
	return config, err
}

// addResults puts what the tools know so far in a record.
func (t tools) addResults(r *record.Record) {
	if t.monitor != nil {
		r.Launched, r.Checked = t.monitor.dispatches()
	}
	if t.checker != nil {
		r.Findings, r.Hidden = t.checker.Findings(), t.suppressions.Hits()
	}
	if t.profiler != nil {
		r.Profile = t.profiler.Profile()
	}
}

// attach gives a device its tool, which takes the observer's place, since it adds instructions of its own.
func (t tools) attach(config *gpu.Config, root *vm.Root) {
	if t.monitor != nil {
		config.Monitor = t.monitor
	}
	switch {
	case t.profiler != nil:
		config.Tool, config.Observer, config.Threads = t.profiler, nil, 1
	case t.checker != nil:
		if config.Tool, config.Observer, root.Quarantine = t.checker, nil, check.Quarantine; t.checker.UsesProbes() {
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

// Report returns what the checks have found and hidden so far.
func (r *Runtime) Report() finding.Report { return r.tools.report() }

func (t tools) report() finding.Report {
	if t.checker == nil {
		return finding.Report{}
	}
	return finding.Report{Findings: t.checker.Findings(), Suppressions: t.suppressions.Uses(t.suppressions.Hits())}
}
