package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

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
	u, rocm := newUser(t), testenv.ROCm(t)
	must(t, os.Symlink(inModule("build"), filepath.Join(u.home, "build")))
	commands := commandsIn(string(readFile(t, inModule("README.md"))))
	if len(commands) < 5 {
		t.Fatalf("only %v were found", commands)
	}
	for _, c := range commands {
		if rest, isMake := strings.CutPrefix(c.command, "make "); isMake {
			c.command = `make -n -C "$2" ` + rest
		}
		o := u.types(fmt.Sprintf("export ROCM_PATH=\"$1\" TMPDIR=\"$3\"; case '%.5s' in hipcc) unset ROCM_PATH; esac; { %[1]s\n} 2>&1", c.command), rocm, inModule(), t.TempDir())
		pattern := varying.ReplaceAllString(regexp.QuoteMeta(strings.Join(c.output, "\n")), ".*")
		if !regexp.MustCompile(strings.ReplaceAll(pattern, "\n", `\n(?s:.*)`)).MatchString(o.stdout) || !o.state.Success() && c.output == nil {
			t.Errorf("want\n%s\ngot %v", strings.Join(c.output, "\n"), o)
		}
	}
}

var link = regexp.MustCompile(`(?:^|\W)\[[^]]*\]\(([^):#]*)(?:#([^)]*))?\)`)

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(inModule("docs", "*.md"))
	for _, page := range append(pages, inModule("README.md"), inModule("CONTRIBUTING.md")) {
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
