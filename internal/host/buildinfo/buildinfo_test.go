package buildinfo

import (
	"regexp"
	"testing"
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
