package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/format/commandlog"
	"github.com/wavetank/wavetank/internal/host/textfile"
)

// A client is another project's command, whose lines ours takes.
type client struct {
	name    string
	start   *regexp.Regexp          // matches the start of its arguments
	lacks   func(first string) bool // if not nil, reports whether an argument names an operation that we leave out
	logging string                  // how to get such a log

	flags *pflag.FlagSet // its own, which an order fills in
}

// read returns the commands in a log, which is standard input if its name is "-".
func (c client) read(path string) ([]commandlog.Command, error) {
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

func (c client) scan(path string, r io.Reader) ([]commandlog.Command, error) {
	program := commandlog.Program{Name: c.name, Start: c.start}
	program.TakesValue = func(word string) bool { return takesValue(c.flags, word) }
	commands, err := program.Read(path, r)
	if err != nil {
		return nil, err
	}
	var kept []commandlog.Command
	for _, command := range commands {
		if command.Err == nil && c.lacks != nil && c.lacks(command.Args()[0]) {
			note(fmt.Sprintf("the lines of %s %s are left out", c.name, command.Args()[0]))
		} else {
			kept = append(kept, command)
		}
	}
	if kept == nil {
		return nil, fmt.Errorf("%s has no line of %s to run: %s", path, c.name, c.logging)
	}
	return kept, nil
}

// arguments returns those of a line that was pasted as one of ours.
func (c client) arguments(line string) ([]string, error) {
	commands, err := c.scan("the argument", strings.NewReader(line))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%.100q is no line of %s that this command takes", line, c.name)
	case len(commands) > 1:
		return nil, fmt.Errorf("%.100q has several commands: put them in a file, and name that with --from", line)
	}
	return commands[0].Args(), commands[0].Err
}

// retype undoes a word processor's changes to a pasted line. The values of our own flags may name files, and stay.
func (c client) retype(args []string, all *pflag.FlagSet) (plain []string) {
	takesOurValue := func(arg string) bool { return takesValue(all, arg) && lookUp(c.flags, arg) == nil }
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		text := textfile.Plain(arg)
		switch {
		case text == arg, takesOurValue(flag), len(plain) > 0 && takesOurValue(plain[len(plain)-1]):
			plain = append(plain, arg)
		case strings.Contains(text, c.name):
			plain = append(plain, text)
		default: // the shell has not known these spaces and quotes
			for word := range strings.FieldsSeq(text) {
				plain = append(plain, strings.Trim(word, `"'`))
			}
		}
	}
	return plain
}

// unwrap takes a pasted line's prefix and command out of our arguments, whether that line is one argument or many.
func (c client) unwrap(args []string, own *pflag.FlagSet) (kept []string, err error) {
	args = c.retype(args, own)
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case takesValue(own, arg) && i+1 < len(args):
			kept, i = append(kept, arg, args[i+1]), i+1
		case strings.HasPrefix(arg, "-") && len(arg) > 1:
			kept = append(kept, arg)
		case !strings.Contains(arg, c.name):
		case !strings.ContainsAny(arg, " \t\n"):
			return append(kept, args[i+1:]...), nil
		default:
			rest, err := c.arguments(arg)
			return slices.Concat(kept, rest, args[i+1:]), err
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
