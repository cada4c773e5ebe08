package exit

import (
	"errors"
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/message/messagetest"
)

func TestReport(t *testing.T) {
	cause := errors.New("why")
	killed := child.Ending{Signal: syscall.SIGTERM}
	for _, test := range []struct {
		err    error
		ending child.Ending
		says   string
	}{
		{cause, child.Ending{Status: 125}, "wavetank: why\n"},
		{With(66, cause), child.Ending{Status: 66}, "wavetank: why\n"},
		{Differs(nil), child.Ending{Status: 1}, ""},
		{errors.Join(Like(killed), nil), killed, ""},
	} {
		var ending child.Ending
		says := messagetest.Capture(t, func() { ending = Report(test.err) })
		if ending != test.ending || says != test.says {
			t.Errorf("%v gives %v and %q, want %v and %q", test.err, ending, says, test.ending, test.says)
		}
	}
}
