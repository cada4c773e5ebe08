package suiterun

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestMistakesInTheFlags(t *testing.T) {
	files := []string{"cases.yaml"}
	for _, test := range []struct {
		options     Options
		given, want string
	}{
		{Options{Files: files, Tier: "Quick"}, "tier", "<nil>"},
		{Options{}, "", "name the files"},
		{Options{Files: files, Tier: "fast"}, "tier", `"fast" is none of comprehensive`},
		{Options{Files: files}, "sample", "must be above 0"},
		{Options{Files: files}, "seed", "--seed is for --sample"},
		{Options{Files: files, Shard: "1/2", Shards: 2}, "shards", "give either"},
	} {
		err := test.options.Check(func(flag string) bool { return flag == test.given })
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v, want %s", test.options, err, test.want)
		}
	}
}

func TestATierAddsToTheNamedCategories(t *testing.T) {
	const cases = `Tests:
- {name: a, category: smoke}
- {name: b, category: nightly}
- {name: c, category: stress}`
	file := filepath.Join(t.TempDir(), "cases.yaml")
	testenv.Check(t, os.WriteFile(file, []byte(cases), 0o666))
	o := Options{Files: []string{file}, Tier: "quick", List: true}
	o.Categories = []string{" stress"}
	var out strings.Builder
	testenv.Check(t, o.Run(t.Context(), settings.Settings{}, &out))
	want := regexp.MustCompile(`^matmul_test.smoke_a_.*\nmatmul_test.stress_c_.*\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("the list is\n%s", &out)
	}
}
