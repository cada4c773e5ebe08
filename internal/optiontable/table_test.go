package optiontable

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTheTableFormatsAsItWasRead(t *testing.T) {
	if got := Builtin().format(); !bytes.Equal(got, builtin) {
		t.Errorf("got\n%s", got)
	}
	for llvm, want := range map[int]bool{15: false, 19: false, 22: true} {
		if a, known := Builtin().Lookup("-amdgpu-mfma-vgpr-form", llvm); !known || a.Accepted != want {
			t.Errorf("LLVM %d: got %+v", llvm, a)
		}
	}
}

func TestTheTableIsParsedStrictly(t *testing.T) {
	const sound = `{"version": 1, "options": {"-x": {"19": {"accepted": false, "diagnostic": "no", "compiler": "c"}}}}`
	const entry = `option "-x", LLVM "19": `
	table, err := parseTable("table.json", []byte(sound))
	if err != nil {
		t.Fatal(err)
	}
	if got := table.Answers(); len(got) != 1 || got[0] != (Answer{"-x", 19, false, "no", "c"}) {
		t.Errorf("got %+v", got)
	}
	for _, c := range []struct{ old, with, want string }{
		{"false", `"false"`, entry + `"accepted" is "false", and must be true or false`},
		{"false", "null", entry + `"accepted" is null`},
		{"false", "0", entry + `"accepted" is 0`},
		{"false", "true", entry + `"diagnostic" must be empty`},
		{"false", `false, "accepted": true`, entry + `"accepted" appears twice`},
		{"accepted", "Accepted", entry + `"accepted" is missing`},
		{`"c"`, `"c", "note": 1`, entry + `unknown field "note"`},
		{`"c"`, `""`, entry + `"compiler" is empty`},
		{`"19"`, `"019"`, `option "-x", LLVM "019": that is no major version`},
		{`"-x"`, `"x"`, `option "x": an option starts with one dash`},
		{`"-x"`, `"-y": [], "-x"`, `option "-y": it is not an object`},
		{"1,", "2,", "it is of version 2"},
		{"}}}}", "}}}} {}", "invalid character"},
		{"}}}}", "}}", "unexpected end"},
	} {
		_, err := parseTable("table.json", []byte(strings.Replace(sound, c.old, c.with, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), "table.json: "+c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzOptionTable(f *testing.F) {
	f.Add(builtin)
	f.Add([]byte(`{"version": 1, "options": {"-x": {"19": {"accepted": false, "diagnostic": "no", "compiler": "c"}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.Frugally(t, func() {
			table, err := parseTable("first", data)
			if err != nil {
				return
			}
			again, err := parseTable("second", table.format())
			if err != nil || !slices.Equal(again.answers, table.answers) || !bytes.Equal(again.format(), table.format()) {
				t.Fatalf("%+v comes back as %+v, %v", table, again, err)
			}
		})
	})
}
