package test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

func TestAllocators(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		if p.hip == hip52 { // whose graphs cannot allocate
			testAllocators(t, p)
		} else {
			testAllocators(t, p, "Captured")
		}
	})
}

// testAllocators makes each mistake with each of HIP's allocators, those of graphs being given.
func testAllocators(t *testing.T, p platform, graphs ...string) {
	t.Helper()
	program := p.compile(t, "testdata/allocators.hip", "-O2", "-g")
	checked := func(args ...string) (outcome, []finding.Finding) {
		path := filepath.Join(t.TempDir(), "report.json")
		line := []string{wavetank(t), "check", "--leaks", "--memory", "256M", "--report", path, program}
		line = within(t, program, append(line, args...))
		o := execute(t, nil, line[0], line[1:]...)
		var report finding.Report
		testenv.Check(t, json.Unmarshal(readFile(t, path), &report))
		return o, report.Findings
	}
	onDevice := append([]string{
		"Device", "FineGrained", "Pitched", "Cube", "Async", "AsyncThenFree", "RunningAhead", "FromPool",
	}, graphs...)
	all := append([]string{"Managed", "Host"}, onDevice...)

	o, _ := checked(slices.Concat([]string{"none", "reuse", "large", "two_streams", "Registered"}, all)...)
	o.mustSucceed(t)

	for mistake, want := range map[string]struct {
		kind       finding.Kind
		place      string
		allocators []string
	}{
		"overrun":   {finding.OutOfBounds, "0 bytes past the end of the ", all},
		"freed":     {finding.UseAfterFree, "0 bytes into the freed ", all},
		"stale":     {finding.UseAfterFree, "0 bytes into the freed ", all},
		"unwritten": {finding.Uninitialized, " bytes into the ", onDevice},
	} {
		o, found := checked(append([]string{mistake}, want.allocators...)...)
		var named []string
		for _, f := range found {
			named = append(named, regexp.MustCompile(`<(\w+)>`).FindString(f.Kernel))
			a := f.Allocation
			if f.Kind != want.kind || !strings.Contains(f.Message, want.place) || a == nil || len(a.Allocated) == 0 ||
				f.Kind == finding.UseAfterFree && len(a.Freed) == 0 {
				t.Errorf("%s: got %v", mistake, &f)
			}
		}
		if strings.Join(named, "") != "<"+strings.Join(want.allocators, "><")+">" {
			t.Errorf("%s: want a finding for each of %v, got %v: %v", mistake, want.allocators, named, o)
		}
	}

	o, found := checked("overrun", "Registered")
	if len(found) != 1 || !strings.Contains(found[0].Message, "0 bytes past the end of the 1000-byte registered") {
		t.Errorf("want an overrun of registered memory: %v", o)
	}

	// A graph cannot run twice without its free.
	leaking := append([]string{"Async", "FromPool"}, graphs...)
	leaking = slices.DeleteFunc(leaking, func(name string) bool { return name == "Captured" })
	o, found = checked(append([]string{"leak"}, leaking...)...)
	isOther := func(f finding.Finding) bool { return f.Kind != finding.Leak || f.Allocation.Size != 1000 }
	if len(found) != len(leaking) || slices.ContainsFunc(found, isOther) {
		t.Errorf("want a leak of 1000 bytes for each of %v: %v", leaking, o)
	}

	o, _ = checked("none", "copy_after_free")
	o.mustFail(t, "bad source of a copy: .* 0 bytes into the freed 1048576-byte device allocation")
}
