// Package commandlog finds one program's commands in a log or a script, as people keep and pass those on.
//
// A command is read whole or carries an error: no part of one is ever taken for all of it.
package commandlog

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/host/textfile"
)

// Limits for a log, and for its commands.
const (
	maxLines    = 1_000_000_000
	maxCommands = 1_000_000
	maxBytes    = 256 << 20
)

// A Program is one whose commands are looked for.
type Program struct {
	Name string
	// Start matches the start of its arguments, and so tells a command from a sentence with its name.
	Start *regexp.Regexp
	// TakesValue reports whether a word is one of its flags that a value must follow.
	TakesValue func(word string) bool
}

// A Command is one call of the program.
type Command struct {
	Where string
	Err   error  // why it cannot be read, if so
	args  string // each after a separator, which takes a quarter of the memory of a list
}

const separator = "\x00" // a shell lets no word hold it

// Args returns those after the program's name.
func (c Command) Args() []string { return strings.Split(c.args, separator)[1:] }

// Read returns the commands in a log with some name.
func (p Program) Read(name string, r io.Reader) ([]Command, error) {
	s := scanner{Program: p, call: regexp.MustCompile(regexp.QuoteMeta(p.Name) + `(?:\.exe)?["']?(?:\s+|$)`)}
	var held textfile.Line // that ends in a backslash
	for line, err := range textfile.Lines(name, r, maxLines) {
		if err != nil {
			return nil, err
		}
		line.Text = strings.TrimSpace(withoutComment(textfile.Plain(line.Text)))
		if held.Text != "" {
			line.Number = held.Number
			line.Text = held.Text + " " + line.Text
		}
		held = textfile.Line{}
		text, goesOn := strings.CutSuffix(line.Text, `\`)
		line.Text = text
		if goesOn && len(text) <= MaxCommand {
			held = line
		} else {
			s.add(line)
		}
		if len(s.commands) > maxCommands || s.size > maxBytes {
			return nil, fmt.Errorf("%s is past the limit of %d commands or %d MiB of them: "+
				"drop the repeated ones with sort -u", name, maxCommands, maxBytes>>20)
		}
	}
	s.add(held)
	s.finish()
	return s.commands, nil
}

// comment finds one in a script. It spares the #12 that starts a line in the log of a container's build.
var comment = regexp.MustCompile(`^\s*#\D.*|\s#\s.*`)

func withoutComment(text string) string {
	if !strings.Contains(text, "#") {
		return text
	}
	return comment.ReplaceAllString(text, "")
}

type scanner struct {
	Program
	call     *regexp.Regexp // finds the program's name as a word
	commands []Command
	size     int
	open     *draft // the last command, while the next line may go on with it
}

// A draft is a command that is being read.
type draft struct {
	where  string
	prefix string // what its line has before it
	words  []string
	length int // of its text
	line   int // the last that it takes up
	err    error

	interrupted bool // other lines have followed it
}

func (s *scanner) add(line textfile.Line) {
	calls := s.findCalls(line.Text)
	if len(calls) == 0 {
		s.addOther(line)
		return
	}
	before := line
	before.Text = line.Text[:calls[0][0]]
	if strings.ContainsAny(before.Text, ";|&") { // it may be the end of the last command
		s.addOther(before)
	}
	s.finish()
	s.addCalls(line, calls)
}

// findCalls returns where the program's name starts and ends, in each of a line's commands.
func (s *scanner) findCalls(text string) [][]int {
	if !strings.Contains(text, s.Name) {
		return nil
	}
	return slices.DeleteFunc(s.call.FindAllStringIndex(text, -1), func(at []int) bool {
		return at[1] < len(text) && !s.Start.MatchString(text[at[1]:])
	})
}

// addOther takes a line in which no command starts.
func (s *scanner) addOther(line textfile.Line) {
	switch {
	case s.open == nil || line.Text == "":
	case !s.open.interrupted && s.continues(line.Text):
		s.extend(line.Text, line.Number)
	case !s.open.interrupted && s.open.isStray(line), s.TakesValue(strings.Fields(line.Text)[0]):
		s.open.err = fmt.Errorf("%s, %.40q, seems to be a part of this command: join the two lines, "+
			"or keep only the commands with grep %s", line.Where(), line.Text, s.Name)
		s.finish()
	case mayInterrupt(line.Text):
		s.open.interrupted = true
	default:
		s.finish()
	}
}

func (s *scanner) addCalls(line textfile.Line, calls [][]int) {
	for i, at := range calls {
		if s.open != nil && at[1] < len(line.Text) {
			s.open.err = errors.New("the next command starts in the middle of this one: put each on a line of its own")
		}
		s.finish()
		end := len(line.Text)
		if i+1 < len(calls) {
			end = calls[i+1][0]
		}
		s.open = &draft{where: line.Where(), prefix: line.Text[:at[0]]}
		s.extend(line.Text[at[1]:end], line.Number)
	}
}

func (s *scanner) extend(text string, line int) {
	d := s.open
	words, ended, err := shellWords(text)
	d.words = append(d.words, words...)
	d.length += len(text)
	d.line = line
	if d.length > MaxCommand {
		err = errTooLong
	}
	d.err = err
	if ended || err != nil {
		s.finish()
	}
}

func (s *scanner) finish() {
	d := s.open
	s.open = nil
	if d == nil || d.words == nil && d.err == nil {
		return
	}
	if slices.Contains(d.words, "--") { // which would pass for the end of the flags
		d.err = cmp.Or(d.err, errors.New("a flag has no name after its dashes: join its parts"))
	}
	c := Command{Where: d.where, Err: d.err}
	if d.err == nil {
		c.args = separator + strings.Join(d.words, separator)
	}
	s.commands = append(s.commands, c)
	s.size += d.length
}
