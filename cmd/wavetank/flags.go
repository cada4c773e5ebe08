package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/run/settings"
)

// deviceFlags holds the text of each device flag that was given, by its variable's name.
type deviceFlags map[string]string

// settingsFor names those of an audience, but for some.
func settingsFor(audience settings.Audience, but ...string) (names []string) {
	for _, o := range settings.Options() {
		if o.Audience <= audience && !slices.Contains(but, o.Name) {
			names = append(names, o.Name)
		}
	}
	return names
}

// addDeviceFlags gives a command a flag for each of the named settings.
func addDeviceFlags(cmd *cobra.Command, names ...string) deviceFlags {
	given := deviceFlags{}
	cmd.Flags().SortFlags = false
	for _, o := range settings.Options() {
		if !slices.Contains(names, o.Name) {
			continue
		}
		add := cmd.Flags().Func
		if o.Toggle {
			add = cmd.Flags().BoolFunc
		}
		add(o.Name, o.Help, func(text string) error {
			if earlier, again := given[o.Variable()]; again && earlier != text && o.Audience == settings.ForChecks && !o.Toggle {
				return errors.New("it takes one value, and a second would hide the first: give it once")
			}
			given[o.Variable()] = text
			return o.Set(new(settings.Settings), text)
		})
		if o.Choices != nil {
			_ = cmd.RegisterFlagCompletionFunc(o.Name, cobra.FixedCompletions(o.Choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	}
	if check := cmd.Flags().Lookup("check"); check != nil {
		check.NoOptDefVal = "all"
	}
	return given
}

// settings reads the flags, and the variables of those that were not given.
func (f deviceFlags) settings() (settings.Settings, error) {
	return settings.FromEnv(func(variable string) string {
		if text, given := f[variable]; given {
			return text
		}
		return os.Getenv(variable)
	})
}

// setDefaultGPU words the default of --gpu, for a command that has no program to go by.
func setDefaultGPU(cmd *cobra.Command, text string) {
	flag := cmd.Flags().Lookup("gpu")
	usage, _, _ := strings.Cut(flag.Usage, " (default")
	flag.Usage = usage + " (default: " + text + ")"
}

const compilerHelp = "a clang, or a COMGR library, by `PATH` (default: $WAVETANK_COMPILER, or the best installed)"

func addCompilerFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "compiler", "", compilerHelp)
}
