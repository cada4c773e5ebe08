package convdriver

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// Client describes MIOpenDriver.
var Client = client.Program{
	Name:    "MIOpenDriver",
	Start:   regexp.MustCompile(`^["']?(conv\w*["']?(\s|[;|&>]|$)|\w+["']?\s+-|\$)`),
	Lacks:   func(operation string) bool { return !strings.HasPrefix(operation, "conv") },
	Logging: "MIOpen logs them under MIOPEN_ENABLE_LOGGING_CMD=1",
}

// operations are the driver's words for the convolutions.
var operations = map[string]conv.Type{"conv": conv.F32, "convfp16": conv.F16, "convbfp16": conv.BF16}

// driverAxis holds the flags for one of depth, height and width.
type driverAxis struct {
	conv.Axis
	outputPad int
}

// Job is one line of MIOpenDriver.
type Job struct {
	operation                        string
	batch, channels, filters, groups int
	axes                             [3]driverAxis
	dimensions, directions           int
	layouts                          [3]string // of the input, the filter and the output
	mode, padMode, solution          string
	iterations                       int
	verify, time, wall, search, show int // 0 for off

	given map[string]bool // the numbers, by the names of their flags
}

// NewJob returns a line without flags.
func NewJob() *Job {
	return &Job{operation: "conv", mode: "conv", padMode: "default", solution: anySolution, given: map[string]bool{}}
}

// anySolution is the default of --solution, which leaves the choice to the ranker.
const anySolution = "-1"

// ChoosesSolution reports whether the line has --solution or --search.
func (j *Job) ChoosesSolution() bool { return j.solution != anySolution || j.search != 0 }

// AddFlags defines the flags of MIOpenDriver.
func (j *Job) AddFlags(flags *pflag.FlagSet) {
	number := func(into *int, name, short string, usual, least, most int, help string) {
		*into = usual
		flags.FuncP(name, short, fmt.Sprintf("%s (default %d)", help, usual), func(text string) (err error) {
			j.given[name] = true
			*into, err = settings.ParseWhole(text, least, most)
			return err
		})
		flags.Lookup(name).Hidden = help == ""
	}
	word := func(into *string, name, short, help string, choices ...string) {
		flags.FuncP(name, short, help, func(text string) error {
			*into = text
			if !slices.Contains(choices, text) {
				return fmt.Errorf("%q is not supported: only %s", text, strings.Join(choices, ", "))
			}
			return nil
		})
		flags.Lookup(name).Hidden = help == ""
	}
	const most = math.MaxInt32
	number(&j.batch, "batchsize", "n", 100, 1, most, "`COUNT` of images")
	number(&j.channels, "in_channels", "c", 3, 1, most, "`COUNT` of input channels")
	number(&j.filters, "out_channels", "k", 32, 1, most, "`COUNT` of output channels")
	number(&j.groups, "group_count", "g", 1, 0, most, "`COUNT` of groups")
	number(&j.dimensions, "spatial_dim", "_", 2, 2, 3, "`COUNT` of spatial dimensions, 2 or 3")
	for i, shorts := range []string{"!@$#^%", "HypulY", "WxqvjX"} {
		a := &j.axes[i]
		name := []string{"depth", "height", "width"}[i]
		letter := name[:1]
		number(&a.Input, "in_"+letter, shorts[0:1], 32, 1, most, "`LENGTH` of the input in "+name)
		number(&a.Filter, "fil_"+letter, shorts[1:2], 3, 1, most, "`LENGTH` of the filter")
		number(&a.Pad, "pad_"+letter, shorts[2:3], 0, 0, most, "`LENGTH` of the zeros at each end")
		number(&a.Stride, "conv_stride_"+letter, shorts[3:4], 1, 1, most, "`STEP` between outputs")
		number(&a.Dilation, "dilation_"+letter, shorts[4:5], 1, 1, most, "`STEP` between taps")
		number(&a.outputPad, "trans_output_pad_"+letter, shorts[5:6], 0, 0, most, "`LENGTH` added to a transposed output")
	}
	for i, name := range []string{"in", "fil", "out"} {
		tensor := []string{"input", "filter", "output"}[i]
		help := "`ORDER` of the " + tensor + ": NCHW, NHWC, NCDHW or NDHWC"
		word(&j.layouts[i], name+"_layout", "IfO"[i:i+1], help, "NCHW", "NHWC", "NCDHW", "NDHWC")
	}
	word(&j.mode, "mode", "m", "`KIND`: conv, or trans for a transposed convolution", "conv", "trans")
	word(&j.padMode, "pad_mode", "z", "`RULE` for the padding: default, same or valid", "default", "same", "valid")
	number(&j.directions, "forw", "F", 0, 0, 7,
		"`SUM` of 1 for forward, 2 for backward data and 4 for backward weights; 0 for all")
	number(&j.verify, "verify", "V", 1, 0, most, "`1` to check the result against the host")
	number(&j.time, "time", "t", 0, 0, most, "`1` to time it")
	number(&j.iterations, "iter", "i", 10, 1, most, "`COUNT` of timed runs")
	number(&j.search, "search", "s", 0, 0, 1, "`1` to time every solution, and take the fastest")
	flags.StringVarP(&j.solution, "solution", "S", j.solution, "`NAME` of a solution, as 'wavetank rank show' lists them")

	word(&j.operation, operationFlag, "", "", "conv", "convfp16", "convbfp16")
	number(&j.wall, "wall", "w", 0, 0, most, "") // all our times are the wall's
	number(&j.show, "printconv", "P", 1, 0, 1, "")
	number(new(int), "math_type", "M", 0, 0, 1, "") // neither needs fewer bits than f32's
	for _, f := range lackedFlags {
		flags.FuncP(f.name, f.short, "", func(text string) error {
			if text != f.usual {
				return errors.New("not supported: " + f.feature)
			}
			return nil
		})
		flags.Lookup(f.name).Hidden = true
	}
}

// operationFlag is what [Job.Tidy] makes of the word before the flags.
const operationFlag = "operation"

// OperationFlag returns the argument that chooses an operation such as convfp16, wherever it stands in a line.
func OperationFlag(operation string) string { return "--" + operationFlag + "=" + operation }

// lackedFlags are the driver's that may only have their defaults.
var lackedFlags = []struct{ name, short, usual, feature string }{
	{"bias", "b", "0", "a bias"},
	{"pad_val", "r", "0", "padding with other values than 0"},
	{"tensor_vect", "Z", "0", "vectorised layouts"},
	{"vector_length", "L", "1", "vectorised layouts"},
	{"in_cast_type", "U", "-1", "converted tensors"},
	{"out_cast_type", "T", "-1", "converted tensors"},
	{"wei_cast_type", "R", "-1", "converted tensors"},
	{"in_data", "d", "", "data from files"},
	{"weights", "e", "", "data from files"},
	{"in_bias", "a", "", "data from files"},
	{"dout_data", "D", "", "data from files"},
	{"dump_output", "o", "0", "writing tensors to files"},
	{"verification_cache", "C", "", "a cache of the host's results"},
	{"gpualloc", "G", "0", "leaving tensors uninitialised"},
}

// Tidy turns the name of the operation into a flag.
func (j *Job) Tidy(flags *pflag.FlagSet, args []string) (tidied []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case client.TakesValue(flags, arg) && i+1 < len(args):
			i++
			tidied = append(tidied, arg, args[i])
		case operations[arg] != 0:
			tidied = append(tidied, OperationFlag(arg))
		default:
			tidied = append(tidied, arg)
		}
	}
	return tidied
}
