package convdriver

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/testenv"
)

func parse(t *testing.T, line string) *Job {
	t.Helper()
	j, err := client.NewRequest(new(cobra.Command), Client, NewJob).Parse(strings.Fields(line))
	testenv.Check(t, err)
	return j
}

func TestForwChoosesThePasses(t *testing.T) {
	for line, want := range map[string][]conv.Direction{
		"conv":          {conv.Forward, conv.BackwardData, conv.BackwardWeights},
		"conv -F 5":     {conv.Forward, conv.BackwardWeights},
		"conv -m trans": {conv.BackwardData, conv.Forward, conv.BackwardWeights},
	} {
		var got []conv.Direction
		for _, p := range testenv.Must(parse(t, line).Passes()) {
			got = append(got, p.Direction)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestTheHeightOfAProblem(t *testing.T) {
	for line, want := range map[string]conv.Axis{
		"-H 9 -y 5 -p 1 -l 2":          {Input: 9, Filter: 5, Pad: 1, Stride: 1, Dilation: 2},
		"-H 9 -y 5 -z same":            {Input: 9, Filter: 5, Pad: 2, Stride: 1, Dilation: 1},
		"-H 9 -y 5 -p 3 -z valid":      {Input: 9, Filter: 5, Stride: 1, Dilation: 1},
		"-H 9 -y 3 -u 2 -Y 1 -m trans": {Input: 20, Filter: 3, Stride: 2, Dilation: 1}, // 8 * 2 + 3 + 1
	} {
		if got := testenv.Must(parse(t, line).Passes())[0].Axes[0]; got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

func TestALineIsEchoedAsMIOpenLogsIt(t *testing.T) {
	const line = "convbfp16 -n 2 -c 8 -H 10 -W 7 -k 4 -y 3 -x 1 -p 1 -q 0 -u 2 -v 1 -l 1 -j 1 " +
		"--in_layout NHWC --fil_layout NHWC --out_layout NHWC -m conv -g 2 -F 4 -t 1"
	if got := parse(t, line).String(); got != "MIOpenDriver "+line {
		t.Errorf("got %s", got)
	}
}
