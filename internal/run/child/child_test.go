package child

import (
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRunTellsHowAProgramEnded(t *testing.T) {
	sh := testenv.Tool(t, "sh")
	relay := NewRelay()
	defer relay.Release()
	for script, want := range map[string]Ending{
		"exit 0":        {},
		"exit $STATUS":  {Status: 3},
		"kill -KILL $$": {Signal: syscall.SIGKILL},
		"trap 'exit 9' USR1; kill -USR1 $PPID; while :; do :; done": {Status: 9}, // the relay passes it back
	} {
		_, got, err := relay.Run(sh, []string{"sh", "-c", script}, []string{"STATUS=3"})
		if got != want || err != nil {
			t.Errorf("%s: got %v and %v, want %v", script, got, err, want)
		}
	}
}
