package spec

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"
)

// read takes the texts of the files 0.yaml, 1.yaml and so on, and describes the cases of the first.
func read(t *testing.T, texts ...string) string {
	t.Chdir(t.TempDir())
	for i, text := range texts {
		if err := os.WriteFile(fmt.Sprint(i, ".yaml"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Read("0.yaml")
	if err != nil {
		return err.Error()
	}
	lines := s.Warnings
	for _, c := range s.Cases {
		line := fmt.Sprintf("%s %s %dx%d/%d %s %s%s",
			c.Category, c.A.Type, c.M, c.K, c.A.Leading, c.Function, c.BuggyOn, c.Unknown)
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), " matmul", "")
}

func TestExpansion(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{
			`Tests: [{M: [1, 2, 1], K: 3..7..4}]`,
			"nightly f16_r 1x3/1; nightly f16_r 2x3/2; nightly f16_r 1x7/1; nightly f16_r 2x7/2",
		},
		{
			`Tests: [{M: 9, matrix_size: [{M: 0}, {K: [[2], [3]], transA: T}]}]`,
			"nightly f16_r 0x128/1; nightly f16_r 9x2/2; nightly f16_r 9x3/3",
		},
		{
			`Tests: [{function: [{other: [{a_type: s}, {a_type: bf16_r}]}]}]`,
			"nightly f32_r 128x128/128 other; nightly bf16_r 128x128/128 other",
		},
		{`{Defaults: &d {M: 2, K: 3}, Tests: [{K: 4, <<: *d}]}`, "nightly f16_r 2x4/2"},
		{`Tests: [{M: [1, 2], matrix_size: [{K: 1}, {K: 2}], grouped_gemm: [2]}]`, "nightly f16_r 1x1/1"},

		{`Tests: [{matrix_size: , M: 1, N: 2, K: 3}]`, "nightly f16_r 1x3/1"},
		{`Tests: [{M: 1_024, K: 0x40, lda: 2e3, category: 1e3, c_equal_d: 0.0}]`, "1e3 f16_r 1024x64/2000"},
		{`Tests: [{scaleA: none, scaleB: Vector}]`, "nightly f16_r 128x128/128"},
		{`Tests: [{M: 64.0, K: 010, lda: +0o100}]`, "nightly f16_r 64x10/64"},
		{`{Tests: [M: 1_000..1e3..0x10], Known bugs: [M: 1.0e+3]}`, "known_bug f16_r 1000x128/1000"},

		{
			`{Tests: [{M: 1..3}], ` +
				`Known bugs: [{lda: 1, function: mat*}, {M: 2, known_bug_platforms: gfx90a}, {M: 3, K: 3}]}`,
			"known_bug f16_r 1x128/1; nightly f16_r 2x128/2 gfx90a; nightly f16_r 3x128/3",
		},
		{
			`{Tests: [{a_type: [f32_r, f16_r]}], ` +
				`Known bugs: [{precision: f32_r, known_bug_platforms: [one, two]}, {known_bug_platforms: all}]}`,
			"nightly f32_r 128x128/128 one two all; nightly f16_r 128x128/128 all",
		},
		{
			`{Arguments: [new: c_int], Defaults: {new: 0}, Tests: [{}, {new: 1, old: [1, 2]}]}`,
			`0.yaml:1: "old" has no effect, since it is not among the Arguments; ` +
				"nightly f16_r 128x128/128; nightly f16_r 128x128/128 new",
		},
	} {
		if got := read(t, c.text); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const outer, inner = "---\ninclude: 1.yaml\nTests:\n- M: *size\n...\n", "Definitions:\n- &size 5\nTests:\n- M: 4\n"
	for name, save := range map[string]func(string) string{
		"plain":  func(s string) string { return s },
		"crlf":   strings.NewReplacer("\n", "\r\n\r\n").Replace,
		"cr":     strings.NewReplacer("\n", "\r").Replace,
		"spaces": strings.NewReplacer(": ", ":    ", "\n", "  \n").Replace,
		"pasted": strings.NewReplacer("- ", "– ", "M: ", "M:\u00a0", "4", "“4”").Replace,
		"bom":    func(s string) string { return "\ufeff" + strings.TrimSpace(s) },
		"utf-16": func(s string) (wide string) {
			for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
				wide += string([]byte{byte(unit), byte(unit >> 8)})
			}
			return wide
		},
	} {
		if got := read(t, save(outer), save(inner)); got != "nightly f16_r 4x128/4; nightly f16_r 5x128/5" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	laughs, doubling := "a0: &a0 [1, 1]\n", []string{}
	for i := range 30 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		doubling = append(doubling, strings.Repeat(fmt.Sprintf("include: %d.yaml\n", i+1), 2))
	}
	for want, texts := range map[string][]string{
		"0.yaml:1: 1.yaml:2: 0.yaml includes itself": {"include: 1.yaml", "\ninclude: 0.yaml"},
		"more than 1000 includes":                    append(doubling, ""),
		"0.yaml:1: stat absent":                      {"include: absent"},
		"not a regular file":                         {"include: ."},
		"expands to 2.14748e+09 cases":               {laughs + "Tests: [M: *a30]"},
		"expands to 1e+12 cases":                     {"Tests: [{M: 1..1000000, matrix_size: [K: 1..1000000]}]"},
		"contains itself":                            {"Tests: &t [arguments: *t]"},
		"M is empty":                                 {"Tests: [M: 1..5..0]"},
		"matrix_size is empty":                       {"Tests: [matrix_size: []]"},
		`1.yaml:3: M: "1.5" is not a whole number`:   {"include: 1.yaml", "Tests:\n- K: 1\n  M: 1.5"},
		`no argument "m": write M`:                   {"Tests: [m: 1]"},
		"gpu_arch: error parsing regexp":             {"Tests: [gpu_arch: (]"},
		"must be a mapping":                          {"Tests: [small]"},
		"1.yaml:2: this is not YAML":                 {"include: 1.yaml", "Tests:\n\t- M: 1"},
		`section "Known_Bugs": write Known bugs`:     {"Known_Bugs: []"},
		"Defaults must be a mapping":                 {"Defaults: [M: 1]"},
		"0.yaml:3: name is repeated from line 2":     {"Tests:\n- name: a\n  name: b"},
		"1.yaml:3: M is repeated from line 2":        {"include: 1.yaml", "Defaults:\n  M: 1\n  M: 2"},
		"0.yaml:2: Tests is repeated from line 1":    {"Tests: [M: 1]\nTests: [M: 2]"},
		"0.yaml:3: K has no value":                   {"Tests:\n- M: 1\n  K:\n  N: 1"},
		"M:8 has no value":                           {"Tests: [{M:8}]"},
		"matrix_size has no value":                   {"Tests: [{matrix_size: , M: 1}]"},
		"known_bug_platforms has no value":           {"Known bugs: [{M: 1, known_bug_platforms: ~}]"},
		"0.yaml:1: Defaults has no value":            {"Defaults:\nTests: [M: 1]"},
		"item of a list has no value":                {"Tests: [M: [1, null]]"},
		"only mappings can be merged":                {"Tests: [<<: sizes]"},
		"0.yaml:3: K is in no test":                  {"Tests:\n- M: 1\nK: 2"},
		"0.yaml:3: this is in no section":            {"Tests: [M: 1]\n---\n- M: 2"},
		`no section "Tsets"`:                         {"Tests: [M: 1]\nTsets: [M: 2]"},
		`"bias_vectr": write bias_vector`:            {"Arguments: [M: c_int]\nTests: [bias_vectr: 1]"},
		`"batch": write batch_count`:                 {"Arguments: [M: c_int]\nTests: [batch: 2]"},
		`"+Inf" is not a finite`:                     {"Tests: [alpha: .inf]"},
		"holds no test":                              {""},
		"longer than":                                {strings.Repeat("x", 2<<20)},
	} {
		if got := read(t, texts...); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
