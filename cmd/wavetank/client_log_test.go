package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func FuzzLog(f *testing.F) {
	f.Add("\x1b[1mhipblaslt-bench -m 8 -n 9 -k 10 --a_type f8_r --lda 3 --transA T \\\n --scaleA --bias_vector -v 1 --batch_count 2 --stride_a 5 # why\n")
	f.Add("MIOpen(HIP): Command [Log] ./bin/MIOpenDriver convfp16 -n 2 -c 4 -H 9 -W 9 -k 6 -y 3 -x 3 -u 2 -m trans -Y 1 -g 2 -F 1\r\n")
	f.Add("MIOpenDriver conv -_ 3 -! 5 -z same --in_layout NDHWC\nMIOpenDriver pool -n 1\n")
	f.Fuzz(func(t *testing.T, log string) {
		testenv.Frugally(t, func() {
			for _, j := range jobsIn(t, log, benchClient, newGEMMJob) {
				j.complete()
				_ = j.Lack(target.GFX942)
			}
			for _, j := range jobsIn(t, log, driverClient, newConvJob) {
				if _, err := j.passes(); err != nil {
					continue
				}
				if echoed := jobsIn(t, j.String(), driverClient, newConvJob); len(echoed) != 1 || echoed[0].String() != j.String() {
					t.Fatalf("%v is read as %v", j, echoed)
				}
			}
		})
	})
}

// jobsIn returns those of a log's commands that are sound.
func jobsIn[J job](t *testing.T, log string, c client, newJob func() J) (jobs []J) {
	commands, err := c.scan("log", strings.NewReader(log))
	if err != nil && !strings.HasPrefix(err.Error(), "log") {
		t.Fatalf("the error names no file: %v", err)
	}
	o := newOrder(new(cobra.Command), c, newJob)
	for _, command := range commands {
		if j, err := o.parse(strings.Fields(command.args)); err == nil {
			jobs = append(jobs, j)
		}
	}
	return jobs
}
