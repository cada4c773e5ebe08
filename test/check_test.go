package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

const bugsSource = "testdata/bugs.hip"

// check is `wavetank check`. Its status must be 66 if it finds anything, and otherwise 0.
func check(t *testing.T, stdin string, args ...string) (outcome, []finding.Finding) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.json")
	line := within(t, strings.Join(args, " "), append([]string{wavetank(t), "check", "--report", path}, args...))
	o := execute(t, []byte(stdin), line[0], line[1:]...)
	var report finding.Report
	testenv.Check(t, json.Unmarshal(readFile(t, path), &report))
	if o.state.ExitCode() != min(len(report.Findings), 1)*record.StatusFault {
		t.Fatalf("with %d findings: %v", len(report.Findings), o)
	}
	return o, report.Findings
}

func mustBeClean(t *testing.T, stdin string, args ...string) {
	t.Helper()
	o, found := check(t, stdin, args...)
	if len(found) > 0 || strings.Contains(o.stdout, "FAIL") || !strings.Contains(o.stderr, "found nothing") {
		t.Errorf("not clean: %v", o)
	}
}

func placeOf(f lines.Frame) string { return fmt.Sprint(filepath.Base(f.File), ":", f.Line) }

// markedLines returns the comments of the faulty programs, by their places.
func markedLines(t *testing.T, p platform) map[string]string {
	t.Helper()
	files, err := filepath.Glob("testdata/bugs/*")
	testenv.Check(t, err)
	marks := map[string]string{}
	mark := regexp.MustCompile(`; +// (finds .*|allocates|frees)$`)
	for _, file := range files {
		for i, line := range strings.Split(string(readFile(t, file)), "\n") {
			if match := mark.FindStringSubmatch(line); match != nil && (!p.radeon() || !strings.Contains(line, "CDNA")) {
				marks[placeOf(lines.Frame{File: file, Line: i + 1})] = p.respell(match[1])
			}
		}
	}
	return marks
}

// respell puts the wait that a mark asks for in the platform's words.
func (p platform) respell(mark string) string {
	if p.gpu != gfx1201.gpu {
		return strings.NewReplacer("loadcnt ", "vmcnt(", "dscnt ", "lgkmcnt(", "kmcnt ", "lgkmcnt(").Replace(mark)
	}
	return mark
}

func TestFaultyProgramsAreReportedAtTheirLines(t *testing.T) {
	onPlatforms(t, families, func(t *testing.T, p platform) {
		program := p.compile(t, bugsSource, "-O2", "-g")
		onEachEngine(t, func(t *testing.T, engine string) {
			marks, unseen := markedLines(t, p), markedLines(t, p)
			o, found := check(t, "", "--leaks", "--engine", engine, program)
			for _, f := range found {
				expect := func(at lines.Frame, want string) {
					mark, remedy, _ := strings.Cut(marks[placeOf(at)], ", with ")
					delete(unseen, placeOf(at))
					if mark != want || !strings.Contains(f.Message, remedy) {
						t.Errorf("%s says %q of\n%v", placeOf(at), marks[placeOf(at)], &f)
					}
				}
				expect(f.Where(), "finds "+string(f.Kind))
				switch f.Kind {
				case finding.Race:
					expect(lines.Own(f.Sites[1].Frames), "finds race")
				case finding.UseAfterFree:
					expect(lines.Own(f.Allocation.Allocated), "allocates")
					expect(lines.Own(f.Allocation.Freed), "frees")
				}
			}
			if len(unseen) > 0 || len(found) < 30 {
				t.Errorf("nothing names %v: %v", unseen, o)
			}
			mustBeClean(t, "", "--leaks", "--engine", engine, program, "--fixed")
		})
		mustBeClean(t, "", "--shuffle", "1", program, "--fixed")
		mustBeClean(t, "", p.compile(t, bugsSource, "-O0", "-g"), "--fixed")
	})
}

// The byte 0 of lane 63 of wave 0 is the first that lane 0 of wave 3 reads.
func TestARaceGivesBothSides(t *testing.T) {
	t.Parallel()
	_, found := check(t, "", gfx90a.compile(t, bugsSource, "-O2", "-g"), "reverse", "bin_too_high")
	if len(found) != 2 {
		t.Fatalf("got %v", found)
	}
	race, overrun := found[0], found[1]
	a, b := race.Sites[0], race.Sites[1]
	if race.Kernel != "void reverse<false>(int*)" || 64*(a.Wave+b.Wave)+a.Lane+b.Lane != 255 || race.Count != 4 ||
		!strings.HasPrefix(a.Instruction, "ds_") || a.Instruction == b.Instruction {
		t.Errorf("got %v", &race)
	}
	if s := overrun.Sites[0]; s.Lane != 10 || overrun.Count != 2 || overrun.Allocation.Size != 40 ||
		len(s.Frames) != 2 || s.Frames[0].Function != "atomicAdd" {
		t.Errorf("got %v", &overrun)
	}
}

func TestNoFalseReports(t *testing.T) {
	all := func(t *testing.T, program string, args ...string) {
		names := listCases(t, program)
		names = testenv.Extent(withoutLarge(names), names)
		mustBeClean(t, strings.Join(names, "\n"), append(args, "--leaks", program)...)
	}
	onEachBuild(t, func(t *testing.T, p platform, level, program string) {
		all(t, program)
		if level == "-O3" {
			all(t, p.compile(t, "testdata/grid.hip", level), "--cus", "8")
		}
	})
	t.Run("libraries", func(t *testing.T) {
		testenv.RocRAND(t)
		testenv.RocPRIM(t)
		all(t, gfx90a.compile(t, "testdata/rocrand.hip", "-O3", hostOnly, "-lrocrand"))
		all(t, gfx90a.compile(t, "testdata/rocprim.hip", "-O3"))
	})
}

func TestNarrowingFindings(t *testing.T) {
	t.Parallel()
	program := gfx90a.compile(t, bugsSource, "-O2", "-g")
	const known = "\ufeff# known\r\n\r\n" +
		"race : bugs/races.hip:5$ # one side\r\nall,leak:never_freed\r\nrace:accumulate\r\n"
	suppressions := filepath.Join(t.TempDir(), "known")
	testenv.Check(t, os.WriteFile(suppressions, []byte(known), 0o666))
	for flags, want := range map[string]string{
		"":                                       "out-of-bounds race uninitialized",
		"--leaks":                                "out-of-bounds race uninitialized leak",
		"--only race,leak":                       "race leak",
		"--only out-of-bounds":                   "out-of-bounds",
		"--kernel rev*<false":                    "race",
		"--leaks --suppressions " + suppressions: "out-of-bounds uninitialized",
	} {
		args := append(strings.Fields(flags), program, "one_too_far", "reverse", "accumulate", "never_freed")
		_, found := check(t, "", args...)
		var kinds []string
		for _, f := range found {
			kinds = append(kinds, string(f.Kind))
		}
		if strings.Join(kinds, " ") != want {
			t.Errorf("with %q, got %v, want %s", flags, kinds, want)
		}
	}
	const twice = `"$0" read_freed; "$0" read_freed one_too_far`
	_, found := check(t, "", "--only", "use-after-free", "sh", "-c", twice, program)
	if len(found) != 1 || found[0].Count != 2 {
		t.Errorf("two processes gave %v", found)
	}
	_, found = check(t, "", "--strict", program, "peek_and_swap")
	if len(found) == 0 || slices.ContainsFunc(found, func(f finding.Finding) bool { return !f.Doubtful }) {
		t.Errorf("--strict gave %v", found)
	}
}

// The first lane to go out of bounds lands in padding, and the next in no memory at all.
func TestAnAccessThatIsNotReportedStillFaults(t *testing.T) {
	t.Parallel()
	const kernel = `kernel void k(global int *p) { p[1 + (__builtin_amdgcn_workitem_id_x() << 11)] = 1; }`
	newUser(t).sees("memory fault", `echo "$1" >k.cl; echo all:k >known
		! wavetank launch k.cl --block 2 --arg out:i32:1 --check --suppressions known -- -nogpulib 2>&1`, kernel)
}

func TestSARIF(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "out.sarif")
	execute(t, nil, wavetank(t), "check", "--report", path, gfx90a.compile(t, bugsSource, "-O2", "-g"), "read_freed")
	type location struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
	var log struct {
		Version string
		Runs    []struct {
			Results []struct {
				RuleID                      string
				Locations, RelatedLocations []location
			}
		}
	}
	testenv.Check(t, json.Unmarshal(readFile(t, path), &log))
	file := "file://" + inModule("test", "testdata", "bugs", "lifetime.hip")
	want := fmt.Sprintf("{2.1.0 [{[{use-after-free [{{{%s} {2}}}] [{{{%[1]s} {6}}} {{{%[1]s} {8}}}]}]}]}", file)
	if got := fmt.Sprint(log); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Workgroups that wait for each other must end in any order that hardware could choose.
func TestShuffledProgramsStayRight(t *testing.T) {
	t.Parallel()
	program := gfx90a.compile(t, casesSource, "-O3")
	runCases(t, listCases(t, program), "--shuffle", "0", program)
	runCases(t, []string{"look_back_scan", "spin_lock"}, "--shuffle", "1", "--cus", "1", program)
}
