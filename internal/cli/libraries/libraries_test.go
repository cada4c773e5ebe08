package libraries

import (
	"regexp"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/run/message/messagetest"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTheFlagsReachTheRanker(t *testing.T) {
	d, err := wavetank.Open(wavetank.Config{})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, d.Close()) })
	p := conv.Problem{Type: conv.F32, Batch: 1, Channels: 4, Filters: 4, Axes: []conv.Axis{{Input: 8, Filter: 3}}}
	for config, want := range map[Config]string{
		{}:                                  `^$`,
		{LogRanking: true}:                  `conv on gfx90a: .*hit`,
		{Models: "absent"}:                  `for want of a usable model: absent/conv`,
		{Models: "absent", PlainRule: true}: `^$`,
	} {
		says := messagetest.Capture(t, func() { testenv.Must(config.Conv(d).Solutions(p)) })
		if !regexp.MustCompile(want).MatchString(says) {
			t.Errorf("%+v: got %q, want %s", config, says, want)
		}
	}
}
