package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// A shownCommand is a shell command on a page of the manual.
type shownCommand struct {
	text         string
	inTranscript bool     // it follows a prompt, so the page shows what it prints
	output       []string // without blank lines
}

// commandsOn returns the commands in a page's indented blocks. A block that starts with "$ " is a transcript, in which
// the lines without that prompt are output. In any other block, each line is a command.
func commandsOn(t *testing.T, page string) (commands []shownCommand) {
	t.Helper()
	inTranscript := false
	for line := range strings.Lines(string(readFile(t, page))) {
		line, indented := strings.CutPrefix(strings.TrimRight(line, "\n"), "    ")
		text, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case line == "":
		case !indented:
			inTranscript = false
		case prompted || !inTranscript:
			inTranscript = prompted
			commands = append(commands, shownCommand{text: text, inTranscript: inTranscript})
		default:
			last := &commands[len(commands)-1]
			last.output = append(last.output, line)
		}
	}
	if len(commands) < 5 {
		t.Fatalf("%s has only the commands %v", page, commands)
	}
	return commands
}

// varying finds addresses, times and the "..." of an omission, in text that regexp.QuoteMeta has quoted.
var varying = regexp.MustCompile(`0x[0-9a-f]+|\d+\\\.\d+ *|\\\.\\\.\\\.`)

// patternFor returns a regular expression for a page's output, with a wildcard for each part that varies.
func patternFor(output, wildcard string) string {
	return varying.ReplaceAllLiteralString(regexp.QuoteMeta(output), wildcard)
}

// The commands of make would start over, or install packages. Other tests run their scripts.
func TestTheREADMEsCommands(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "hipcc")
	u := newUser(t)
	testenv.Check(t, os.Symlink(inModule("build"), filepath.Join(u.home, "build")))
	for i, c := range commandsOn(t, inModule("README.md")) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			command := c.text
			status := 0
			switch rest, isMake := strings.CutPrefix(command, "make "); {
			case strings.Contains(command, "hipblaslt-bench"):
				return // it needs the root of make conformance
			case isMake:
				command = fmt.Sprintf("make -n -C %q %s", inModule(), rest)
			case strings.Contains(command, "gfx942"):
				command = fmt.Sprintf("ROCM_PATH=%q %s", testenv.ROCm(t), command)
			case strings.Contains(command, " check "):
				status = record.StatusFault
			}
			o := u.types("export TMPDIR=$1; exec 2>&1; "+command, t.TempDir()) // hipcc takes no space in that

			want := strings.Join(c.output, "\n")
			pattern := strings.ReplaceAll(patternFor(want, ".*"), "\n", `\n(?s:.*)`) // the README may skip lines
			if !regexp.MustCompile(pattern).MatchString(o.stdout) || o.state.ExitCode() != status {
				t.Errorf("want status %d and\n%s\ngot %v", status, want, o)
			}
		})
	}
}

var link = regexp.MustCompile(`(?:^|\W)\[[^]]*\]\(([^):#]*)(?:#([^)]*))?\)`)

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(inModule("docs", "*.md"))
	for _, page := range append(pages, inModule("README.md"), inModule("CHANGELOG.md"), inModule("CONTRIBUTING.md")) {
		for _, match := range link.FindAllStringSubmatch(string(readFile(t, page)), -1) {
			file, anchor := match[1], match[2]
			target := filepath.Join(filepath.Dir(page), file)
			if file == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasHeading(t, target, anchor) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}

func hasHeading(t *testing.T, page, anchor string) bool {
	t.Helper()
	for line := range strings.Lines(string(readFile(t, page))) {
		if strings.HasPrefix(line, "#") && anchorOf(line) == anchor {
			return true
		}
	}
	return false
}

var notInAnchors = regexp.MustCompile(`[^a-z0-9 _-]`)

func anchorOf(heading string) string {
	words := strings.Fields(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""))
	return strings.Join(words, "-")
}
