// Package deviceflags gives a command a flag for each setting of the device that it takes.
//
// Package settings defines each setting once, with its help and its variable. A flag that is given wins over the
// variable: --gpu over WAVETANK_GPU, and so on.
package deviceflags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/run/settings"
)

// Flags are the device flags of one command.
type Flags struct {
	cmd   *cobra.Command
	given map[string]string // the text of each flag that was given, by its variable's name

	inProcess bool // the checks run only if --check or its variable asks for them
}

// Names returns those of an audience's settings, but for some.
func Names(audience settings.Audience, but ...string) (names []string) {
	for _, o := range settings.Options() {
		if o.Audience <= audience && !slices.Contains(but, o.Name) {
			names = append(names, o.Name)
		}
	}
	return names
}

// Add gives a command a flag for each of the named settings.
func Add(cmd *cobra.Command, names ...string) *Flags {
	f := &Flags{cmd: cmd, given: map[string]string{}}
	cmd.Flags().SortFlags = false
	for _, o := range settings.Options() {
		if slices.Contains(names, o.Name) {
			f.add(o)
		}
	}
	if check := cmd.Flags().Lookup("check"); check != nil {
		check.NoOptDefVal = "all"
	}
	return f
}

func (f *Flags) add(o settings.Option) {
	define := f.cmd.Flags().Func
	if o.Toggle {
		define = f.cmd.Flags().BoolFunc
	}
	onlyOnce := o.Audience == settings.ForChecks && !o.Toggle
	define(o.Name, o.Help, func(text string) error {
		if earlier, again := f.given[o.Variable()]; onlyOnce && again && earlier != text {
			return errors.New("it takes one value, and a second would hide the first: give it once")
		}
		f.given[o.Variable()] = text
		return o.Set(new(settings.Settings), text)
	})
	if o.Choices != nil {
		complete := cobra.FixedCompletions(o.Choices, cobra.ShellCompDirectiveNoFileComp)
		_ = f.cmd.RegisterFlagCompletionFunc(o.Name, complete) // the flag exists
	}
}

// AddInProcess gives all their flags to a command that opens a device in its own process, and starts no program.
func AddInProcess(cmd *cobra.Command) *Flags {
	forPrograms := []string{"gpus", "kernel", "allow-handled-faults", "allow-no-kernels", "wait"}
	f := Add(cmd, Names(settings.ForChecks, forPrograms...)...)
	f.inProcess = true
	return f
}

// refuseIdleChecks fails for a flag of the checks, which are off, since a pass would seem to be theirs.
func (f *Flags) refuseIdleChecks() error {
	for _, o := range settings.Options() {
		if o.Audience == settings.ForChecks && o.Name != "check" && f.given[o.Variable()] != "" {
			return fmt.Errorf("--%s does nothing unless the kernels are checked: add --check", o.Name)
		}
	}
	return nil
}

// Settings reads the flags, and the variables of those that were not given.
func (f *Flags) Settings() (settings.Settings, error) {
	s, err := settings.FromEnv(func(variable string) string {
		if text, given := f.given[variable]; given {
			return text
		}
		return os.Getenv(variable)
	})
	if err == nil && f.inProcess && s.Check == 0 {
		err = f.refuseIdleChecks()
	}
	return s, err
}

// DescribeDefaultGPU words the default in the help of --gpu, for a command that has no program to go by.
func (f *Flags) DescribeDefaultGPU(text string) {
	flag := f.cmd.Flags().Lookup("gpu")
	help, _, _ := strings.Cut(flag.Usage, " (default")
	flag.Usage = help + " (default: " + text + ")"
}
