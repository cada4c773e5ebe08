// Package settings states the device settings once. Flags, variables, help and
// validation all come from [Options].
//
// A setting's zero value means "not given". [Settings.WithDefaults] fills those
// in, in the process that runs the device.
package settings

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// Settings describes the emulated device, and how the host runs it.
type Settings struct {
	GPU         *target.GPU
	GPUs        int
	CUs         int
	Memory      Size // of each GPU
	Threads     int
	Engine      engine.Kind
	MFMA        lift.MFMA
	Timeout     time.Duration // for one dispatch
	ScratchPool OptionalSize
	Inject      Injection
	Stats       string // file for the statistics report
	PerfMap     bool
	DumpJIT     string // a pattern for the functions whose translation is printed
	Shuffle     Seed

	AllowHandledFaults bool
	Wait               OptionalDuration // for work that a program leaves running

	Check                finding.Kinds
	Strict               bool
	Kernel               string // a pattern for those to check
	Suppressions, Report string // files
	Profile              bool
	AllowNoKernels       bool

	Reported bool // a command above the process reports on its kernels
}

// Limits on the settings.
const (
	MaxGPUs         = 64
	MaxCUs          = 1024
	MaxThreads      = 1024
	MinMemory  Size = 1 * MiB
	MaxMemory  Size = 16 * TiB
)

// How long work that a program leaves running is waited for, unless [Settings.Wait] is given.
const (
	GPUWait   = time.Minute     // a kernel, or a process that uses the GPU or has loaded HIP
	OtherWait = 3 * time.Second // a process that may start one of those, or may be a daemon
)

// Option is one setting, as users see it.
type Option struct {
	Name     string // of the flag, without dashes
	Help     string // the word in backquotes stands for the value, as in package flag
	Toggle   bool   // the flag needs no value
	Audience Audience
	Choices  []string // for a shell to complete, if there are few
	// Set validates text and stores it.
	Set func(s *Settings, text string) error
	// Get returns text that Set accepts, or "" if the setting is not given.
	Get func(s *Settings) string
}

// Audience says which commands have a setting as a flag.
type Audience uint8

// Each has the flags of those before it too.
const (
	ForDevice Audience = iota
	ForChecks
	ForNone // a command sets it by itself
)

func (o Option) only(a Audience) Option {
	o.Audience = a
	return o
}

func (o Option) from(choices ...string) Option {
	o.Choices = choices
	return o
}

// Variable returns the name of the option's environment variable.
func (o Option) Variable() string {
	return "WAVETANK_" + strings.ToUpper(strings.ReplaceAll(o.Name, "-", "_"))
}

// Options lists all settings, in the order of the help text.
func Options() []Option {
	return []Option{
		gpuOption(),
		option("gpus", "`N` such GPUs (default: 1)",
			func(s *Settings) *int { return &s.GPUs }, countUpTo(MaxGPUs)),
		option("cus", "`N` compute units (default: the product's)",
			func(s *Settings) *int { return &s.CUs }, countUpTo(MaxCUs)),
		option("memory", "`SIZE` of each GPU's memory, such as 8G "+
			"(default: the product's, but no more than the host has at hand)",
			func(s *Settings) *Size { return &s.Memory }, parseMemory),
		option("threads", "`N` host threads that run kernels (default: the CPUs that this process may use)",
			func(s *Settings) *int { return &s.Threads }, countUpTo(MaxThreads)),
		option("engine", "`ENGINE` that runs kernels: "+engineChoices()+" (default: auto, the fastest that the host has)",
			func(s *Settings) *engine.Kind { return &s.Engine }, ParseEngine).from(engine.Names[:]...),
		option("mfma", "`ROUNDING` of matrix and dot products: exact, as the hardware does where that is published, "+
			"or fast (default: exact)",
			func(s *Settings) *lift.MFMA { return &s.MFMA }, parseMFMA).from(lift.MFMANames[:]...),
		option("timeout", "end the program if a kernel runs for `DURATION`, such as 90s or 5m (default: no limit)",
			func(s *Settings) *time.Duration { return &s.Timeout }, parseTimeout),
		option("scratch-pool", "`SIZE` of each GPU's scratch aperture; 0 gives an empty pool (default: as in ROCr)",
			func(s *Settings) *OptionalSize { return &s.ScratchPool }, parsePoolSize),
		option("inject", "`FAULT` to test error handling with: revoke:N invalidates the address space during dispatch N",
			func(s *Settings) *Injection { return &s.Inject }, parseInjection),
		option("stats", "write statistics to `FILE`, as JSON",
			func(s *Settings) *string { return &s.Stats }, parsePath),
		toggle("perf-map", "name generated code by its kernel for perf, in /tmp/perf-PID.map",
			func(s *Settings) *bool { return &s.PerfMap }),
		option("dump-jit", "print each stage of translating the kernels whose name matches a `PATTERN`",
			func(s *Settings) *string { return &s.DumpJIT }, parsePattern),
		option("shuffle", "run waves and workgroups on one thread, in the random order that a `SEED` decides",
			func(s *Settings) *Seed { return &s.Shuffle }, parseSeed),
		toggle("allow-handled-faults", "do not fail for a fault that the program is told of and survives",
			func(s *Settings) *bool { return &s.AllowHandledFaults }),
		option("wait", "wait up to `DURATION` for processes that the program leaves in the background "+
			"(default: 1m for HIP programs, and 3s for others)",
			func(s *Settings) *OptionalDuration { return &s.Wait }, parseWait),
		option("check", "look for these `KINDS` of bug, as 'wavetank check' does: write --check, or --check=race,leak",
			func(s *Settings) *finding.Kinds { return &s.Check }, finding.ParseKinds).only(ForChecks),
		toggle("strict", "report doubtful findings too",
			func(s *Settings) *bool { return &s.Strict }).only(ForChecks),
		option("kernel", "check only the kernels whose name matches a `PATTERN`, in which * stands for any text",
			func(s *Settings) *string { return &s.Kernel }, parsePattern).only(ForChecks),
		option("suppressions", "leave out the findings that a `FILE` lists, each as KIND:PATTERN",
			func(s *Settings) *string { return &s.Suppressions }, parsePath).only(ForChecks),
		option("report", "write the findings to `FILE`: as SARIF if it ends in .sarif, and otherwise as JSON",
			func(s *Settings) *string { return &s.Report }, parsePath).only(ForChecks),
		toggle("allow-no-kernels", "do not fail if no kernel runs, as for one test of many that uses no GPU",
			func(s *Settings) *bool { return &s.AllowNoKernels }).only(ForChecks),
		toggle("reported", "keep the record up to date while kernels run",
			func(s *Settings) *bool { return &s.Reported }).only(ForNone),
		toggle("profile", "count what kernels do",
			func(s *Settings) *bool { return &s.Profile }).only(ForNone),
	}
}

func gpuOption() Option {
	o := option("gpu", "`NAME` of the GPU, such as gfx942 or mi300x "+
		"(default: one that the program holds code for, else "+target.Default().Name+")",
		func(s *Settings) **target.GPU { return &s.GPU }, ParseGPU)
	o.Get = func(s *Settings) string {
		if s.GPU == nil {
			return ""
		}
		return s.GPU.Spelling()
	}
	for _, g := range target.All() {
		o.Choices = append(o.Choices, g.Name)
	}
	return o
}

func toggle(name, help string, field func(*Settings) *bool) Option {
	o := option(name, help, field, parseToggle)
	o.Toggle = true
	return o
}

// option ties a field to its parser, which must accept what fmt prints for the field.
func option[T comparable](name, help string, field func(*Settings) *T, parse func(string) (T, error)) Option {
	return Option{
		Name: name,
		Help: help,
		Set: func(s *Settings, text string) error {
			value, err := parse(text)
			if err == nil {
				*field(s) = value
			}
			return err
		},
		Get: func(s *Settings) string {
			var unset T
			if *field(s) == unset {
				return ""
			}
			return fmt.Sprint(*field(s))
		},
	}
}

// FromEnv reads the settings from variables. A blank variable is not given.
func FromEnv(getenv func(name string) string) (Settings, error) {
	var s Settings
	for _, o := range Options() {
		if text := getenv(o.Variable()); trimPasted(text) != "" {
			if err := o.Set(&s, text); err != nil {
				return Settings{}, fmt.Errorf("%s: %w", o.Variable(), err)
			}
		}
	}
	return s, nil
}

// XNACKVariable is how programs ask AMD's runtime for XNACK.
const XNACKVariable = "HSA_XNACK"

// ChooseGPU is [codeobj.ChooseGPU] for a process with these settings. Its variables may turn XNACK on.
func (s Settings) ChooseGPU(getenv func(name string) string, program string, more ...string) (codeobj.Choice, error) {
	wish := s.GPU
	if strings.TrimSpace(getenv(XNACKVariable)) != "1" {
		return codeobj.ChooseGPU(wish, program, more...)
	}
	if wish == nil {
		processor, err := codeobj.ChooseGPU(nil, program, more...)
		if err != nil {
			return processor, err
		}
		wish = processor.GPU
	}
	return codeobj.ChooseGPU(wish.WithXNACK(target.XNACKOn), program, more...)
}

// CheckTools fails if the settings ask for two things that each need to see every instruction.
func (s Settings) CheckTools() error {
	switch {
	case s.Check != 0 && s.Profile:
		return errors.New("a program cannot be checked and profiled at once: run it twice")
	case s.Stats != "" && (s.Check != 0 || s.Profile):
		return errors.New("--stats would count the instructions that checks and profiles add: run the program twice")
	}
	return nil
}

// WithDefaults fills in GPU, GPUs, CUs, Memory and Threads where they are not given.
// To choose the GPU from a program's code, set it first. Engine stays as it is,
// since only the engines know what the host can run.
func (s Settings) WithDefaults() Settings {
	if s.GPU == nil {
		s.GPU = target.Default()
	}
	s.GPUs = max(s.GPUs, 1)
	if s.CUs == 0 {
		s.CUs = s.GPU.CUs
	}
	if s.Memory == 0 {
		s.Memory = Size(s.GPU.MemoryBytes)
		share := Size(hostmem.NewLedger(hostmem.Unused).Room()) / Size(s.GPUs)
		s.Memory = min(s.Memory, max(share/MiB*MiB, MinMemory))
	}
	if s.Threads == 0 {
		s.Threads = min(runtime.GOMAXPROCS(0), MaxThreads)
	}
	return s
}

// System describes the machine, given settings that have their defaults.
func (s Settings) System(cpus int) topology.System {
	return topology.System{GPU: s.GPU, GPUs: s.GPUs, CUs: s.CUs, Memory: uint64(s.Memory), CPUs: cpus}
}
