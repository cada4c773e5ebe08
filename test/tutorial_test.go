package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// tutorialPrelude takes the module as $1, and as $2 a temporary folder without a space, which hipcc needs.
// Its make installs the build that the tests share, since a new one would replace files that they are running.
// Its report ends a command's output with the status between two NULs, and keeps that status for "echo $?".
const tutorialPrelude = `
exec 2>&1
module=$1
export TMPDIR=$2
unset DESTDIR
make() { command make -C "$module" --assume-old=build "$@"; }
sudo() { test "$1 $2" = "apt install"; }
report() { status=$?; printf '\000%d\000' $status; return $status; }
`

// One shell runs all the commands, as a reader's does. Only the installation of HIP is left out.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "hipcc")
	testenv.Check(t, dependOn("examples"))
	u := newUser(t)
	u.bin = t.TempDir() // the page itself must put wavetank on PATH

	commands := commandsOn(t, inModule("docs", "tutorial.md"))
	var script strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&script, "%s\nreport\n", c.text)
	}
	o := u.types(tutorialPrelude+script.String(), inModule(), t.TempDir())
	results := strings.Split(strings.ReplaceAll(o.stdout, u.home, "~"), "\x00")
	if len(results) <= 2*len(commands) {
		t.Fatalf("the shell ended early: %v", o)
	}

	for i, c := range commands {
		output, status := results[2*i], results[2*i+1]
		statusIsShown := i+1 < len(commands) && commands[i+1].text == "echo $?"
		if status != "0" && !statusIsShown {
			t.Fatalf("$ %s\nended with status %s:\n%s", c.text, status, output)
		}
		if want := strings.Join(c.output, "\n"); c.inTranscript && !hasSameWords(output, want) {
			t.Errorf("$ %s\nThe page shows:\n%s\nThe command printed:\n%s", c.text, want, output)
		}
	}
}

// hasSameWords ignores spacing, since a page wraps long lines. What varies or is omitted must lie within one word.
func hasSameWords(output, shown string) bool {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := "^" + patternFor(words(shown), `\S+`) + "$"
	return regexp.MustCompile(pattern).MatchString(words(output))
}
