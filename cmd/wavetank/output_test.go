package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestCheckOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("script", []byte("#!/bin/sh\n"), 0o777))
	self, _ := os.Executable()
	for path, reason := range map[string]string{
		"new.json": "<nil>", "/dev/stderr": "<nil>",
		".": "it is a folder", "new/": "it is a folder", "script": "it is a program", self: "it is a program",
		"no/such.json": "cannot write no/such.json: no such file",
	} {
		if err := checkOutput(path); !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("%s: got %v, want %q", path, err, reason)
		}
	}
	if left, _ := os.ReadDir("."); len(left) != 1 {
		t.Errorf("checking left %v", left)
	}
}
