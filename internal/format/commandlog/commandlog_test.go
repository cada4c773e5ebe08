package commandlog

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var bench = Program{
	Name:       "my-bench",
	Start:      regexp.MustCompile(`^[-$]`),
	TakesValue: func(word string) bool { return slices.Contains([]string{"-m", "--a_type", "--beta"}, word) },
}

// read spells the commands of a log, or their errors.
func read(t *testing.T, log string) string {
	t.Helper()
	commands, err := bench.Read("log", strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, c := range commands {
		if c.Err != nil {
			all = append(all, c.Where+": "+c.Err.Error())
		} else {
			all = append(all, strings.Join(c.Args(), ","))
		}
	}
	return strings.Join(all, "; ")
}

func TestCommandsAsPeopleKeepThem(t *testing.T) {
	const clean = "my-bench -m 8 --a_type f16 --beta -1 -v"
	logs := []string{
		"my‑bench –m\u00a08 —a_type “f16” ‐‐beta ‘−1’ -\u200bv",
		"my-bench -m 8 >out --a_type 'f16' --beta -1 -v",
		`sh -c "` + clean + `"`,
		"running '" + clean + " '",
		`it's "/my tools/my-bench" -m 8 --a_type f16 --beta -1 -v`,
		"building my-bench\n-- done\n" + clean + "\nmake -j 8\n-m 9",
		"# " + clean + "\n" + clean + "\n\n42\n",
		"for i in 1; do " + clean + "; done",
		"1:02 " + clean + "\n1:03 make -j 8",
	}
	for _, end := range []string{
		"", " | tee log", "|tee log", " > out", " >>$LOG 2>&1", " 2>&1 | tee my-bench.log", " &>out", " <in",
		";", " ; echo $?", " && next -m 9", " &&", " || exit 1", " &",
		" # it's fast", " #-m 9", " \\", " \\\n  | tee log", " | tee\n-a log",
	} {
		logs = append(logs, clean+end)
	}
	for i, c := range clean {
		if c == ' ' {
			for _, wrap := range []string{"\n", "\r\n\r\n  ", " \\\n"} {
				logs = append(logs, clean[:i]+wrap+clean[i+1:])
			}
		}
	}
	for _, log := range append(logs, strings.ReplaceAll(clean, " ", "\n")) {
		if got := read(t, log); got != "-m,8,--a_type,f16,--beta,-1,-v" {
			t.Errorf("%q gives %s", log, got)
		}
	}
}

func TestNoPartOfACommandIsTakenForAll(t *testing.T) {
	for log, want := range map[string]string{
		"my-bench -m 1 && ./my-bench -m 2; my-bench -m 3": "-m,1; -m,2; -m,3",
		"my-bench -m 1\n-n 2 && my-bench -m\n3 | tee log": "-m,1,-n,2; -m,3",
		"my-bench -m 1\n6 > out":                          "log:1: log:2,",
		"my-bench -$ 1 -# 2 -! 3 --transA *":              "-$,1,-#,2,-!,3,--transA,*",

		"my-bench -m 1\n28 -n 8":                       `log:1: log:2, "28 -n 8", seems to be a part`,
		"my-bench -m 1\n28":                            `log:1: log:2, "28", seems`,
		"my-bench --beta 1\n.5":                        `log:1: log:2, ".5", seems`,
		"my-bench --beta 1\ne-3":                       `log:1: log:2, "e-3", seems`,
		"my-bench -m 8\nhello from a thread\n--beta 8": `log:1: log:3, "--beta 8", seems`,
		"my-bench -m 8\n> -n 8":                        "log:1: log:2,",
		"May 1 9:59 my-bench -m 8\nMay 1 10:00 -n 8":   "log:1: log:2,",
		"my-bench -m 8 --\nlda 8":                      "log:1: a flag has no name",
		"my-bench -m 1my-bench -m 2":                   "log:1: the next command starts in the middle",
		"my-bench -m $M":                               `only a shell can expand what starts at "$M"`,
		"my-bench $FLAGS":                              "only a shell can expand",
		`my-bench -m "$(echo 8)"`:                      "only a shell can expand",
		"my-bench -v '1 -m 8":                          "is not closed",
		`my-bench -v"1 -m 8`:                           "is not closed",
		"my-bench -m (8)":                              "no command for a shell",
		"my-bench -m " + strings.Repeat("$(", 1e5):     "longer than 16 KiB",
		"my-bench" + strings.Repeat("\n-v", 1e4):       "longer than 16 KiB",
	} {
		if got := read(t, log); !strings.Contains(got, want) {
			t.Errorf("%.60q gives %.200s, want %s", log, got, want)
		}
	}
}

func TestAnyShellSyntaxIsSurvived(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("my-bench -m,8, , ,\n,\\,',\",`,$,(,),{,},[,],|,&,;,<,>,#,=,!,*,\x00,if ,-v", ",")
	for range 20000 {
		drawn := make([]string, random.IntN(9))
		for i := range drawn {
			drawn[i] = pieces[random.IntN(len(pieces))]
		}
		log := "my-bench -m 1 " + strings.Join(drawn, "")
		if got := read(t, log); !strings.HasPrefix(got, "-m,1") && !strings.HasPrefix(got, "log:1: ") {
			t.Fatalf("%q gives %s", log, got)
		}
	}
}
