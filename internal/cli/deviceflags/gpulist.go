package deviceflags

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/run/program"
)

const gpuVariable = "WAVETANK_GPU"

// listValue is the value of --gpu in a command that takes several. It passes a single name on to the usual value.
type listValue struct {
	flags *Flags
	pflag.Value
}

func (v listValue) Set(text string) error {
	if !program.IsGPUList(text) {
		return v.Value.Set(text)
	}
	v.flags.given[gpuVariable] = text
	return nil
}

// AllowGPUList lets --gpu name several GPUs.
func (f *Flags) AllowGPUList() {
	flag := f.cmd.Flags().Lookup("gpu")
	flag.Usage = strings.Replace(flag.Usage, " (default", "; several with commas, or all (default", 1)
	flag.Value = listValue{f, flag.Value}
}

// TakeGPUList returns the GPUs that were chosen, if they are a list and the command allows one, and otherwise an empty
// list. It comes before [Flags.Settings], which then names no GPU in place of a list.
func (f *Flags) TakeGPUList() (program.GPUList, error) {
	text, given := f.given[gpuVariable]
	if !given {
		text = os.Getenv(gpuVariable)
	}
	_, allowed := f.cmd.Flags().Lookup("gpu").Value.(listValue)
	if !allowed || !program.IsGPUList(text) {
		return program.GPUList{}, nil
	}
	f.given[gpuVariable] = ""
	return program.ParseGPUList(text)
}
