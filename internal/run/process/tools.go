package process

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/check"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/profile"
	"github.com/wavetank/wavetank/internal/tool/stats"
)

// tools are what watches the GPU. They outlive a runtime, as their results must.
type tools struct {
	// The settings ask for the checker, for the profiler or for neither. With neither, the statistics are collected.
	checker    *check.Checker
	profiler   *profile.Profiler
	statistics stats.Collector

	monitor      *monitor // nil if nobody wants to know what the kernels did
	suppressions finding.Suppressions
}

func newTools(s settings.Settings, rec *recorder) (*tools, error) {
	if err := s.CheckTools(); err != nil {
		return nil, err
	}
	t := &tools{}
	if s.Profile {
		t.profiler = profile.New()
	}
	if s.Check != 0 {
		config, err := checkConfig(s)
		if err != nil {
			return nil, err
		}
		config.Zeroed = rec.host.PromisesZeros
		config.Found = rec.saveFindings
		t.checker = check.New(config)
		t.suppressions = config.Suppressions
	}
	if s.Stats != "" || rec.keeper.Collected() && (s.Reported || s.Check != 0) {
		t.monitor = &monitor{recorder: rec, checker: t.checker, suppressions: t.suppressions}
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

// attach hands the tools to a runtime. The checker and the profiler add instructions of their own,
// which the statistics would count, so a device gets only one of the three.
func (t *tools) attach(config *hsa.Config) {
	device := &config.Device
	if t.monitor != nil {
		device.Monitor = t.monitor
	}
	switch {
	case t.profiler != nil:
		config.Tools.Tracer = t.profiler
		device.Tool = t.profiler
		device.Threads = 1
	case t.checker != nil:
		config.Tools.Checker = t.checker
		config.Tools.Quarantine = check.Quarantine
		device.Tool = t.checker
		if t.checker.UsesProbes() {
			device.Threads = 1
		}
	default:
		device.Observer = &t.statistics
	}
}

// addResults puts what the tools know so far in a record.
func (t *tools) addResults(r *record.Record) {
	r.Kernels = t.statistics.Kernels()
	r.Instructions = t.statistics.Instructions()
	if t.monitor != nil {
		r.Launched, r.Checked = t.monitor.dispatches()
	}
	if t.checker != nil {
		r.Findings = t.checker.Findings()
		r.Hidden = t.suppressions.Hits()
	}
	if t.profiler != nil {
		r.Profile = t.profiler.Profile()
	}
}

func (t *tools) report() finding.Report {
	if t.checker == nil {
		return finding.Report{}
	}
	return finding.Report{Findings: t.checker.Findings(), Suppressions: t.suppressions.Uses(t.suppressions.Hits())}
}
