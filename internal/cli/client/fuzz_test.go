package client_test

import (
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/cli/convdriver"
	"github.com/wavetank/wavetank/internal/cli/gemmbench"
	"github.com/wavetank/wavetank/internal/testenv"
)

func FuzzLog(f *testing.F) {
	f.Add("\x1b[1mhipblaslt-bench -m 8 -n 9 -k 10 --a_type f8_r --lda 3 --transA T \\\n" +
		" --scaleA --bias_vector -v 1 --batch_count 2 --stride_a 5 # why\n")
	f.Add("MIOpen(HIP): Command [Log] ./bin/MIOpenDriver convfp16 " +
		"-n 2 -c 4 -H 9 -W 9 -k 6 -y 3 -x 3 -u 2 -m trans -Y 1 -g 2 -F 1\r\n")
	f.Add("MIOpenDriver conv -_ 3 -! 5 -z same --in_layout NDHWC\nMIOpenDriver pool -n 1\n")
	f.Add("hipblaslt-bench –m\n“8” 2>&1 | tee $(log) && hipblaslt-bench -n '9\n")
	f.Fuzz(func(t *testing.T, log string) {
		testenv.Frugally(t, func() {
			for _, j := range client.JobsIn(t, log, gemmbench.Client, gemmbench.NewJob) {
				j.Resolve()
				_ = j.Lack(target.GFX942)
			}
			for _, j := range client.JobsIn(t, log, convdriver.Client, convdriver.NewJob) {
				if _, err := j.Passes(); err != nil {
					continue
				}
				echoed := client.JobsIn(t, j.String(), convdriver.Client, convdriver.NewJob)
				if len(echoed) != 1 || echoed[0].String() != j.String() {
					t.Fatalf("%v is read as %v", j, echoed)
				}
			}
		})
	})
}
