package outfile

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/format/filekind"
)

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	self, err := os.Executable()
	files := map[string]string{
		"script": "#!/bin/sh\n", "empty": "", "old.xml": "<testsuites/>", "in.xml": "<testsuites/>", "a.yaml": "Tests:\n",
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(name, []byte(text), 0o666))
	}
	if err := errors.Join(err, os.Symlink("in.xml", "link"), os.Symlink(".", "here")); err != nil {
		t.Fatal(err)
	}
	for paths, want := range map[string]string{
		"new,old.xml,empty,":                          "<nil>",
		"/dev/stderr,/dev/stderr,/dev/null,/dev/null": "<nil>",

		".":                 "it is a folder",
		"new/":              "it is a folder",
		"no/such":           "cannot write no/such: no such file",
		"script":            "it is a program",
		self:                "it is a program",
		"a.yaml":            "it is text and not a JUnit report",
		"new.hip":           "the name of source",
		"link":              "also an input",
		"new,here/new":      "both --0 and --1",
		"old.xml,./old.xml": "both --0 and --1",
	} {
		var outputs []File
		for i, path := range strings.Split(paths, ",") {
			outputs = append(outputs, File{fmt.Sprint("--", i), path, filekind.JUnit})
		}
		if err := Check(outputs, "in.xml", ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", paths, err, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) != len(files)+2 {
		t.Errorf("checking left %v", left)
	}
}
