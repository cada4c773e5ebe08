package compile

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheTableFormatsAsItWasRead(t *testing.T) {
	if got := BuiltinTable().format(); !bytes.Equal(got, builtinTable) {
		t.Errorf("got\n%s", got)
	}
	for llvm, want := range map[int]bool{15: false, 19: false, 22: true} {
		if a, known := BuiltinTable().lookup(vgprForm, llvm); !known || a.Accepted != want {
			t.Errorf("LLVM %d: got %+v", llvm, a)
		}
	}
}

func TestTheTableIsParsedStrictly(t *testing.T) {
	const sound = `{"version": 1, "options": {"-x": {"19": {"accepted": false, "diagnostic": "no", "compiler": "c"}}}}`
	const entry = `option "-x", LLVM "19": `
	path := writeFile(t, filepath.Join(t.TempDir(), "table.json"), sound)
	table, err := ReadTable(path)
	must(t, err)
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
		_, err := ReadTable(writeFile(t, path, strings.Replace(sound, c.old, c.with, 1)))
		mustSay(t, err, path+": "+c.want)
	}
}
