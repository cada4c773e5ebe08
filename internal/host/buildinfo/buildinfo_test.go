package buildinfo

import (
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTheModuleIsOurs(t *testing.T) {
	if got := Module().Path; got != "github.com/wavetank/wavetank" {
		t.Errorf("the module is %q", got)
	}
}

func TestVersionNamesTheReleaseAndTheToolchain(t *testing.T) {
	form := regexp.MustCompile(`^(\(devel\)|v\S+) .*go1\.\d+.* \w+/\w+$`)
	if got := Version(); !form.MatchString(got) {
		t.Errorf("the version is %q", got)
	}
}

func TestTheIDIsTheLinkers(t *testing.T) {
	if runtime.GOOS != "linux" {
		return // where alone code is generated, and so stored
	}
	want := testenv.Run(t, nil, "go", "tool", "buildid", testenv.Must(os.Executable()))
	if id := strings.TrimSpace(string(want)); id == "" || !strings.Contains(ID(), id) {
		t.Errorf("got %q, want %q", ID(), want)
	}
}
