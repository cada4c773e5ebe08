package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func FuzzLog(f *testing.F) {
	f.Add("\x1b[1mhipblaslt-bench -m 8 -n 9 -k 10 --a_type f8_r --lda 3 --transA T \\\n --scaleA --bias_vector -v 1 --batch_count 2 --stride_a 5 # why\n")
	f.Add("MIOpen(HIP): Command [Log] ./bin/MIOpenDriver convfp16 -n 2 -c 4 -H 9 -W 9 -k 6 -y 3 -x 3 -u 2 -m trans -Y 1 -g 2 -F 1\r\n")
	f.Add("MIOpenDriver conv -_ 3 -! 5 -z same --in_layout NDHWC\nMIOpenDriver pool -n 1\n")
	f.Add("hipblaslt-bench –m\n“8” 2>&1 | tee $(log) && hipblaslt-bench -n '9\n")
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
	o := newOrder(new(cobra.Command), c, newJob)
	commands, err := o.client.scan("log", strings.NewReader(log))
	if err != nil && !strings.HasPrefix(err.Error(), "log") {
		t.Fatalf("the error names no file: %v", err)
	}
	for _, command := range commands {
		_ = o.replay(command, func(j J) error {
			jobs = append(jobs, j)
			return nil
		})
	}
	return jobs
}

func TestLoggedLinesAreReadWhole(t *testing.T) {
	const gemm, sizes = "W='m n k'; printf '%b' \"$LOG\" | wavetank gemm --from - -i 1", "8 4 2 \n"
	for _, log := range []string{
		`hipblaslt-bench -m 8\n-n 4 -k\n2`,
		"hipblaslt-bench -m 8 -n 4 -k 2 2>&1 | tee log",
		"hipblaslt-bench –m 8 —sizen “4” -k 2 && next",
	} {
		script{gemm + columns, exit(0), sizes, "1 succeeded"}.check(t, "LOG="+log)
	}
	checkAll(t, []script{
		{"W='m n k'; wavetank gemm –m 8 —sizen “4” –k\u00a02" + columns, exit(0), sizes, ""},
		{"W='m n k'; wavetank gemm 'hipblaslt-bench -m 8 -n 4 -k 2 > out'" + columns, exit(0), sizes, ""},
		{"echo 'hipblaslt-bench -m 1' >a–b; wavetank gemm --from a–b >o", exit(0), "", "1 succeeded"},
		{`printf 'hipblaslt-bench -m 1\n6 -n 8' | wavetank gemm --from -`, exit(125), "", `-:1: -:2, "6 -n 8", seems to be a part`},
		{`printf 'MIOpenDriver\nconv\n-n 1 -H\n5 -F 1;' | wavetank conv --from - | grep -c 'n 1 -c 3 -H 5 \|OK'`, exit(0), "2\n", "1 succeeded"},
		{`printf 'hipblaslt-bench -m 8\n-n 4' | wavetank rank show gemm --from - | grep -c 'm=8 n=4'`, exit(0), "1\n", "1 succeeded"},
	})
}

func TestALogWithNothingToRunFails(t *testing.T) {
	for command, logs := range map[string][]string{
		"gemm":                         {"", "# hipblaslt-bench -m 1", "hipblaslt-bench --amaxD", "hipblaslt-bench --help"},
		"conv":                         {"MIOpenDriver bnorm -n 1", "MIOpenDriver convint8 -n 1"},
		"rank measure gemm --output o": {"", "hipblaslt-bench --amaxD"},
		"rank measure conv --output o": {"MIOpenDriver pool -n 1", "MIOpenDriver conv -H 1"},
	} {
		for _, log := range logs {
			script{`echo "$LOG" | wavetank ` + command + " --from -; echo $?; ls", exit(0), "125\n", "wavetank: -"}.check(t, "LOG="+log)
		}
	}
}
