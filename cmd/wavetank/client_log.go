package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/wavetank/wavetank/internal/textfile"
)

// comment finds one in a script. It spares the #12 that starts a line in the log of a container's build.
var comment = regexp.MustCompile(`^\s*#\D.*|\s#\s.*`)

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
	if continued != nil && c.arguments(continued.Text) != nil {
		commands = append(commands, logged{continued.Where(), strings.Join(c.arguments(continued.Text), " ")})
	}
	if commands == nil {
		return nil, fmt.Errorf("%s has no line of %s: %s", path, c.name, c.logging)
	}
	return commands, nil
}
