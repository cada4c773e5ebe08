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

// A shown command has the lines that follow it in a transcript, if it stands in one.
type shown struct {
	command string
	output  []string
}

// commandsIn finds those of the indented blocks. In a transcript, each starts with a dollar.
func commandsIn(page string) (all []shown) {
	inTranscript := false
	for line := range strings.Lines(page) {
		line, indented := strings.CutPrefix(strings.TrimRight(line, "\n"), "    ")
		command, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case line == "":
		case !indented:
			inTranscript = false
		case prompted || !inTranscript:
			all, inTranscript = append(all, shown{command: command}), prompted
		default:
			all[len(all)-1].output = append(all[len(all)-1].output, line)
		}
	}
	return all
}

// varying finds what differs between runs, and what a page leaves out.
var varying = regexp.MustCompile(`0x[0-9a-f]+|\d+\\\.\d+ *|\\\.\\\.\\\.`)

// The commands of make would start over, or install packages. Other tests run their scripts.
func TestTheREADMEsCommands(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "hipcc")
	u := newUser(t)
	testenv.Check(t, os.Symlink(inModule("build"), filepath.Join(u.home, "build")))
	commands := commandsIn(string(readFile(t, inModule("README.md"))))
	if len(commands) < 5 {
		t.Fatalf("only %v were found", commands)
	}
	for i, c := range commands {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			command, status := c.command, 0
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
			pattern := varying.ReplaceAllString(regexp.QuoteMeta(strings.Join(c.output, "\n")), ".*")
			if !regexp.MustCompile(strings.ReplaceAll(pattern, "\n", `\n(?s:.*)`)).MatchString(o.stdout) || o.state.ExitCode() != status {
				t.Errorf("want status %d and\n%s\ngot %v", status, strings.Join(c.output, "\n"), o)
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
			target := filepath.Join(filepath.Dir(page), match[1])
			if match[1] == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" && !hasHeading(string(readFile(t, target)), match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}

var notInAnchors = regexp.MustCompile(`[^a-z0-9 _-]`)

func hasHeading(page, anchor string) bool {
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "#") && strings.Join(strings.Fields(notInAnchors.ReplaceAllString(strings.ToLower(line), "")), "-") == anchor {
			return true
		}
	}
	return false
}
