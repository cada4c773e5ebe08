//go:build !race

package wavetank_test

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/testenv"
)

// The test runs itself again, under the limit. The race detector would need far more.
func TestALimitOnAddressSpaceGivesErrors(t *testing.T) {
	const variable = "WAVETANK_TEST_LIMITED"
	if os.Getenv(variable) == "" {
		const script = `ulimit -v 6000000 && exec "$0" -test.run="^$1$"`
		child := exec.CommandContext(t.Context(), "sh", "-c", script, os.Args[0], t.Name())
		child.Env = append(os.Environ(), variable+"=1", "GOMAXPROCS=2")
		if out, err := child.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	isAdvice := func(err error) bool {
		return errors.Is(err, wavetank.ErrOutOfMemory) && strings.Contains(err.Error(), "raise that with 'ulimit -v ")
	}
	d := testenv.Must(wavetank.Open(wavetank.Config{Memory: 16 << 30}))
	if _, err := wavetank.Alloc[byte](d, 8<<30); !isAdvice(err) {
		t.Errorf("allocating 8 GiB: %v", err)
	}
	if _, err := testenv.Must(wavetank.Alloc[byte](d, 2<<30)).Read(); !isAdvice(err) {
		t.Errorf("reading 2 GiB: %v", err)
	}
}
