package client

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// JobsIn returns those of a log's commands that are sound.
func JobsIn[J Job](t *testing.T, log string, p Program, newJob func() J) (jobs []J) {
	r := NewRequest(new(cobra.Command), p, newJob)
	commands, err := r.reader.scan("log", strings.NewReader(log))
	if err != nil && !strings.HasPrefix(err.Error(), "log") {
		t.Fatalf("the error names no file: %v", err)
	}
	for _, command := range commands {
		_ = r.replay(command, func(j J) error {
			jobs = append(jobs, j)
			return nil
		})
	}
	return jobs
}
