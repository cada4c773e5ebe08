package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/textfile"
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

// comment finds one in a script. It spares the #12 that starts a line in the log of a container's build.
var comment = regexp.MustCompile(`^\s*#\D.*|\s#\s.*`)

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

// logged is one line of a log that holds a command.
type logged struct {
	where string
	args  string // between spaces, which takes a quarter of the memory of a list
}

// Limits for a log, and for its commands.
const (
	maxLogLines    = 1_000_000_000
	maxLogged      = 1_000_000
	maxLoggedBytes = 256 << 20
)

// read returns the commands in a log, which is standard input if its name is "-".
func (c client) read(path string) ([]logged, error) {
	if path == "-" {
		return c.scan(path, os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return c.scan(path, file)
}

func (c client) scan(path string, r io.Reader) (commands []logged, err error) {
	var size int
	var continued *textfile.Line
	for line, err := range textfile.Lines(path, r, maxLogLines) {
		if err != nil {
			return nil, err
		}
		if continued != nil {
			line.Number, line.Text = continued.Number, continued.Text+" "+line.Text
		}
		var goesOn bool
		if line.Text, goesOn = strings.CutSuffix(strings.TrimSpace(comment.ReplaceAllString(line.Text, "")), `\`); !strings.Contains(line.Text, c.name) {
			continue
		} else if continued = nil; goesOn && len(line.Text) < textfile.MaxLine {
			continued = &line
		} else if args := c.arguments(line.Text); args != nil {
			if commands, size = append(commands, logged{line.Where(), strings.Join(args, " ")}), size+len(line.Text); len(commands) > maxLogged || size > maxLoggedBytes {
				return nil, fmt.Errorf("%s is past the limit of %d commands or %d MiB of them: drop the repeated ones with sort -u", path, maxLogged, maxLoggedBytes>>20)
			}
		} else if c.others != nil {
			if match := c.others.FindStringSubmatch(line.Text); match != nil {
				note(fmt.Sprintf("the lines of %s %s are left out", c.name, match[1]))
			}
		}
	}
	if continued != nil {
		commands = append(commands, logged{continued.Where(), strings.Join(c.arguments(continued.Text), " ")})
	}
	if commands == nil {
		return nil, fmt.Errorf("%s has no line of %s: %s", path, c.name, c.logging)
	}
	return commands, nil
}
