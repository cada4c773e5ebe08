package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A client is another project's command, whose lines ours takes.
type client struct {
	name    string
	pattern *regexp.Regexp // finds one of its lines in a log; the group is the arguments
	others  *regexp.Regexp // if not nil, finds a line of an operation that we lack; the group is its name
	logging string         // how to get such a log
}

// colours finds the escape sequences that CI systems leave in logs.
var colours = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// arguments returns those of a line of a log, or nil if it is about something else.
func (c client) arguments(line string) []string {
	if match := c.pattern.FindStringSubmatch(strings.Join(strings.Fields(colours.ReplaceAllString(line, "")), " ")); match != nil {
		return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(match[1]))
	}
	return nil
}

// unwrap takes a pasted line's prefix and command out of our arguments, whether that line is one argument or many.
func (c client) unwrap(args []string, own *pflag.FlagSet) (kept []string, err error) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case takesValue(own, arg) && i+1 < len(args):
			kept, i = append(kept, arg, args[i+1]), i+1
		case strings.HasPrefix(arg, "-") && len(arg) > 1:
			kept = append(kept, arg)
		case !strings.Contains(arg, c.name):
		case !strings.ContainsAny(arg, " \t"):
			return append(kept, args[i+1:]...), nil
		default:
			if rest := c.arguments(arg); rest != nil {
				return slices.Concat(kept, rest, args[i+1:]), nil
			}
			return nil, fmt.Errorf("%.100q is no line of %s that this command takes", arg, c.name)
		}
	}
	return args, nil
}

func lookUp(flags *pflag.FlagSet, arg string) *pflag.Flag {
	if name, long := strings.CutPrefix(arg, "--"); long {
		return flags.Lookup(name)
	} else if len(arg) == 2 && arg[0] == '-' {
		return flags.ShorthandLookup(arg[1:])
	}
	return nil
}

func takesValue(flags *pflag.FlagSet, arg string) bool {
	f := lookUp(flags, arg)
	return f != nil && f.NoOptDefVal == ""
}
