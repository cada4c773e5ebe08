package test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
)

const faultsSource = "testdata/faults.hip"

// The work-item that commits each fault in faults.hip, and its wave.
const (
	culpritWave = `workgroup: +\(2, 1, 0\), wave ${wave}`
	culprit     = culpritWave + `, lane ${lane}`
)

// In a pattern, ${address} and ${allocation} stand for what the program printed.
var faults = []struct {
	name     string
	patterns []string
}{
	{"past_the_end", []string{`void broken::store<int>\(int\*, int\*\)`, `global_store_(dword|b32) `, culprit,
		`write at unmapped address ${address}`, `past the end of the 4096-byte device allocation at ${allocation}`}},
	{"before_the_start", []string{`broken::load\(int\*, int\*\)`, `global_load_(dword|b32) `, culprit,
		`read at unmapped address ${address}`, `4 bytes before the 4096-byte device allocation at ${allocation}`}},
	{"null", []string{`broken::load\(`, `global_load_(dword|b32) `, culprit,
		`address 0x8\b`, `null pointer`, `nearest`}},
	{"garbage", []string{`broken::add\(`, `global_atomic_add(_u32)? `, culprit, `address ${address}`, `nearest`}},
	{"host_pointer", []string{`broken::store<int>`, `global_store_(dword|b32) `, culprit, `address ${address}`}},
	{"freed", []string{`broken::store<int>`, `global_store_(dword|b32) `, culprit,
		`freed 4096-byte device allocation at ${address}`}},
	{"others_waiting", []string{`broken::strand\(`, `_load_(dword|b32) `, culpritWave, `address ${address}`}},
	{"wild_call", []string{`broken::call\(`, culpritWave, `${address}`}},
	{"stack_overflow", []string{`stack overflow`, `broken::recurse\(int\*, int\)`,
		`(buffer|scratch)_store_(dword|b32)`, `broken::descend`, culpritWave}},
	{"illegal", []string{`illegal`, `broken::illegal\(\)`, `(?i)ff ?ff ?ff ?ff`, culpritWave}},
	{"unsupported", []string{`unsupported|not supported`, `broken::unsupported\(\)`, `s_rfe_b64`, culpritWave}},
	{"trap", []string{`broken::trap\(\)`, `s_trap 2`, culprit}},
	{"assertion", []string{`broken::assertion\(\)`, `s_trap 2`, culprit,
		"Device-side assertion `!isCulprit\\(\\)' failed"}},
	{"assertion_on_older_stream", []string{`broken::require\(bool\)`, `s_trap 2`, culprit,
		"Device-side assertion `holds"}},
}

func TestFaults(t *testing.T) {
	onPlatforms(t, families, testFaults)
}

func testFaults(t *testing.T, p platform) {
	program := p.compile(t, faultsSource, "-O3")
	onEachEngine(t, func(t *testing.T, engine string) {
		t.Run("none", func(t *testing.T) { run(t, "--engine", engine, program, "none").mustSucceed(t) })
		for _, fault := range faults {
			t.Run(fault.name, func(t *testing.T) {
				o, report := runWithStats(t, "--engine", engine, program, fault.name)
				const item = 101
				o.stdout += fmt.Sprintf("\nwave %d\nlane %d\n", item/p.lanes, item%p.lanes)
				o.mustFail(t, o.expand(fault.patterns)...)
				if strings.Contains(o.stdout, "the kernel succeeded") {
					t.Errorf("HIP reported success: %v", o)
				}
				if report.Status() != record.StatusFault {
					t.Errorf("the statistics do not show the fault: %+v", report.Processes)
				}
			})
		}
	})
}

func TestStackOverflowHintWorks(t *testing.T) {
	const option = "-amdgpu-assume-external-call-stack-size="
	onEachPlatform(t, func(t *testing.T, p platform) {
		run(t, p.compile(t, faultsSource, "-O3"), "deep_recursion").mustFail(t, `stack overflow`, "-mllvm "+option)
		run(t, p.compile(t, faultsSource, "-O3", "-mllvm", option+"65536"), "deep_recursion").mustSucceed(t)
	})
}

// expand replaces each ${name} with what followed that name on a line of the standard output.
func (o outcome) expand(patterns []string) (expanded []string) {
	printed := func(name string) string {
		if match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(o.stdout); match != nil {
			return match[1] + `\b`
		}
		return "(no " + name + " was printed)"
	}
	for _, pattern := range patterns {
		expanded = append(expanded, os.Expand(pattern, printed))
	}
	return expanded
}
