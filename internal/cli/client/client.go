// Package client lets one of our commands stand in for a benchmark client of AMD's: hipblaslt-bench or MIOpenDriver.
//
// Such a command takes the client's flags, a whole line that was pasted from a log, or with --from each line of a log.
// A [Program] describes the client, a [Job] is one of its lines, and a [Request] is the jobs that one of our command
// lines asks for. Packages gemmbench and convdriver have the two clients' jobs.
package client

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
	"github.com/wavetank/wavetank/internal/run/message"
)

// A Program is another project's command, whose lines ours takes.
type Program struct {
	Name string
	// Start matches the start of its arguments.
	Start *regexp.Regexp
	// Lacks, unless it is nil, reports whether a first argument names an operation that we leave out.
	Lacks func(first string) bool
	// Logging tells the user how to get a log of its lines.
	Logging string
}

// A reader finds a client's lines in logs and in our own arguments.
type reader struct {
	Program
	flags *pflag.FlagSet // the client's, without ours
}

// read returns the commands in a log, which is standard input if its name is "-".
func (r reader) read(path string) ([]commandlog.Command, error) {
	if path == "-" {
		return r.scan(path, os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return r.scan(path, file)
}

func (r reader) scan(path string, log io.Reader) ([]commandlog.Command, error) {
	program := commandlog.Program{Name: r.Name, Start: r.Start}
	program.TakesValue = func(word string) bool { return TakesValue(r.flags, word) }
	commands, err := program.Read(path, log)
	if err != nil {
		return nil, err
	}
	var kept []commandlog.Command
	for _, command := range commands {
		if command.Err == nil && r.Lacks != nil && r.Lacks(command.Args()[0]) {
			message.Note(fmt.Sprintf("the lines of %s %s are left out", r.Name, command.Args()[0]))
		} else {
			kept = append(kept, command)
		}
	}
	if kept == nil {
		return nil, fmt.Errorf("%s has no line of %s to run: %s", path, r.Name, r.Logging)
	}
	return kept, nil
}

// arguments returns those of a line that was pasted as one of ours.
func (r reader) arguments(line string) ([]string, error) {
	commands, err := r.scan("the argument", strings.NewReader(line))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%.100q is no line of %s that this command takes", line, r.Name)
	case len(commands) > 1:
		return nil, fmt.Errorf("%.100q has several commands: put them in a file, and name that with --from", line)
	}
	return commands[0].Args(), commands[0].Err
}

// retype undoes a word processor's changes to a pasted line. The values of our own flags may name files, and stay.
func (r reader) retype(args []string, all *pflag.FlagSet) (plain []string) {
	takesOurValue := func(arg string) bool { return TakesValue(all, arg) && LookUp(r.flags, arg) == nil }
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		text := textfile.Plain(arg)
		switch {
		case text == arg, takesOurValue(flag), len(plain) > 0 && takesOurValue(plain[len(plain)-1]):
			plain = append(plain, arg)
		case strings.Contains(text, r.Name):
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
func (r reader) unwrap(args []string, own *pflag.FlagSet) (kept []string, err error) {
	args = r.retype(args, own)
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case TakesValue(own, arg) && i+1 < len(args):
			i++
			kept = append(kept, arg, args[i])
		case strings.HasPrefix(arg, "-") && len(arg) > 1:
			kept = append(kept, arg)
		case !strings.Contains(arg, r.Name):
		case !strings.ContainsAny(arg, " \t\n"):
			return append(kept, args[i+1:]...), nil
		default:
			rest, err := r.arguments(arg)
			return slices.Concat(kept, rest, args[i+1:]), err
		}
	}
	return args, nil
}

// LookUp returns the flag that an argument such as --name or -n spells, or nil.
func LookUp(flags *pflag.FlagSet, arg string) *pflag.Flag {
	if name, long := strings.CutPrefix(arg, "--"); long {
		return flags.Lookup(name)
	} else if len(arg) == 2 && arg[0] == '-' {
		return flags.ShorthandLookup(arg[1:])
	}
	return nil
}

// TakesValue reports whether an argument is a flag that a value must follow.
func TakesValue(flags *pflag.FlagSet, arg string) bool {
	f := LookUp(flags, arg)
	return f != nil && f.NoOptDefVal == ""
}
