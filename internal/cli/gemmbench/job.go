package gemmbench

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// Client describes hipblaslt-bench.
var Client = client.Program{
	Name:    "hipblaslt-bench",
	Start:   regexp.MustCompile(`^["']?(--?\w|--$|\$)`),
	Logging: "hipBLASLt logs them under HIPBLASLT_LOG_MASK=32",
}

// Job is one line of hipblaslt-bench.
type Job struct {
	trial.Arguments
	timed, cold                              int
	splits, bands                            []int
	verify, anyStride, kernelInfo, withTitle bool

	given map[string]bool // the flags, by their names
	idle  []string        // the flags that were given and change nothing
}

// NewJob returns a line without flags.
func NewJob() *Job {
	j := &Job{Arguments: trial.Defaults(), given: map[string]bool{}, timed: 10, cold: 2}
	j.Data = trial.Uniform
	return j
}

// AddFlags defines the flags of hipblaslt-bench.
func (j *Job) AddFlags(flags *pflag.FlagSet) {
	for _, field := range j.Fields() {
		if field.Flag == "" {
			continue
		}
		name, short, _ := strings.Cut(field.Flag, ",")
		add := flags.FuncP
		if field.IsSwitch {
			add = flags.BoolFuncP
		}
		add(name, short, field.Help, func(text string) error {
			j.given[name] = true
			if field.IsIdle && !slices.Contains([]string{"0", "false", "c", "inf"}, text) { // their defaults
				j.idle = append(j.idle, "--"+name)
			}
			return field.Set(text)
		})
		flags.Lookup(name).Hidden = field.Help == ""
	}
	count := func(most int, take func(int)) func(string) error {
		return func(text string) error {
			n, err := settings.ParseWhole(text, 0, most)
			take(n)
			return err
		}
	}
	flags.Func("splitk", "`PARTS` of each tile; repeat it to try several",
		count(trial.MaxTuning, func(n int) { j.splits = append(j.splits, n) }))
	flags.Func("wgm", "`COLUMNS` of tiles that are taken together; likewise",
		count(trial.MaxTuning, func(n int) { j.bands = append(j.bands, n) }))
	flags.FuncP("iters", "i", "`COUNT` of timed runs (default 10)",
		count(math.MaxInt32, func(n int) { j.timed = n }))
	flags.FuncP("cold_iters", "j", "`COUNT` of runs before those (default 2)",
		count(math.MaxInt32, func(n int) { j.cold = n }))
	flags.BoolVarP(&j.verify, "verify", "v", false, "check each solution against the host")
	flags.BoolVar(&j.anyStride, "any_stride", false, "keep strides that make the matrices of a batch overlap")
	flags.BoolVar(&j.kernelInfo, "print_kernel_info", false, "name each solution")
	flags.BoolVar(&j.withTitle, "log_function_name", false, "start each row with the function")

	hidden := func(name string, set func(string) error) {
		flags.Func(name, "", set)
		flags.Lookup(name).Hidden = true
	}
	hidden("device", count(0, func(int) {}))
	for _, name := range []string{"yaml", "data", "function_filter"} {
		hidden(name, func(string) error {
			return errors.New("it is not supported: 'wavetank suite' runs files of cases")
		})
	}
}

// Tidy accepts "-v 1", as rocBLAS's users write, and the bare --scaleA of some releases.
func (j *Job) Tidy(flags *pflag.FlagSet, args []string) (tidied []string) {
	for i := 0; i < len(args); i++ {
		arg, next := args[i], "-"
		if i+1 < len(args) {
			next = args[i+1]
		}
		isTruthValue := slices.Contains([]string{"0", "1", "true", "false"}, next)
		switch {
		case (arg == "--scaleA" || arg == "--scaleB") && strings.HasPrefix(next, "-"):
			arg += "=s"
		case client.TakesValue(flags, arg) && i+1 < len(args), client.LookUp(flags, arg) != nil && isTruthValue:
			arg += "=" + next
			i++
		}
		tidied = append(tidied, arg)
	}
	return tidied
}

// ResolveForRanking is [Job.Resolve] for a command that goes through every candidate itself.
func (j *Job) ResolveForRanking() (notes []string) {
	j.Method = trial.All
	j.given["requested_solution"] = false
	j.verify = false
	notes = j.Resolve()
	if j.splits != nil || j.bands != nil || j.Workspace != 0 {
		notes = append(notes, "--splitk, --wgm and --workspace have no effect here: every candidate counts")
	}
	return notes
}

// Resolve fills in what the flags leave open, and returns what the user should know of them.
func (j *Job) Resolve() (notes []string) {
	for _, flag := range j.idle {
		notes = append(notes, flag+" has no effect here")
	}
	if j.Method != trial.ByIndex && j.Index >= 0 {
		notes = append(notes, "--solution_index has no effect without --algo_method index")
	}
	if j.Method == trial.ByIndex && j.given["requested_solution"] && j.Requested != 1 {
		notes = append(notes, "--requested_solution has no effect with --algo_method index")
	}
	if j.Method == trial.All && !j.given["requested_solution"] {
		j.Requested = -1
	}
	if g := j.given; g["precision"] && g["a_type"] && g["b_type"] && g["c_type"] && g["d_type"] {
		notes = append(notes, "--precision has no effect, since --a_type to --d_type are all given")
	}
	if j.InPlace && j.given["ldd"] && j.D.Leading != j.C.Leading {
		notes = append(notes, "--ldd has no effect with --c_equal_d")
	}
	if j.given["workspace"] {
		j.Workspace = max(j.Workspace, 1) // 0 would be no limit, and no solution takes just 1
	}
	j.Checks = trial.Checks{Norm: j.verify, Close: j.verify}
	notes = append(notes, j.Widen(!j.anyStride)...)
	j.Complete()
	return notes
}
