package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/stats"
)

func compact(t *testing.T, data []byte) string {
	t.Helper()
	var out bytes.Buffer
	testenv.Check(t, json.Compact(&out, data))
	return out.String()
}

func written(t *testing.T, r Report) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stats.json")
	testenv.Check(t, r.Write(path))
	data, err := os.ReadFile(path)
	testenv.Check(t, err)
	return compact(t, data)
}

// Users' scripts read these names, so they may be added to but never changed.
func TestReportFormat(t *testing.T) {
	kernel := func(name string, dispatches, all, native uint64, run, translation time.Duration) stats.Kernel {
		return stats.Kernel{Name: name, Counts: gpu.Counts{
			Dispatches: dispatches, WaveInstructions: all, NativeWaveInstructions: native,
			RunTime: run, TranslationTime: translation, TranslatedInstructions: 2 * uint64(translation),
		}}
	}
	got := written(t, Merge([]Record{{
		Program: "/b", PID: 9, GPU: "gfx942", Engine: "interp", Failures: []Failure{{Kind: Fault, Message: "trap"}},
		Kernels: []stats.Kernel{kernel("add<int>()", 1, 100, 0, time.Second, 0)},
		Instructions: []stats.Instruction{
			{Mnemonic: "v_a", Count: 60},
			{Mnemonic: "v_b", Count: 40, Approximation: "roughly"},
		},
	}, {
		Program: "/a", PID: 7, GPU: "gfx90a", Engine: "avx512",
		Kernels: []stats.Kernel{
			kernel("add<int>()", 2, 100, 100, time.Second, 5),
			kernel("mul()", 4, 600, 600, 3*time.Second, 6),
		},
		Instructions: []stats.Instruction{{Mnemonic: "v_b", Count: 650}, {Mnemonic: "v_a", Count: 50}},
	}}))
	figures := func(dispatches, all, native, seconds, translation int, share float64, rate int) string {
		return fmt.Sprintf(`"dispatches": %d, "wave_instructions": %d, "native_wave_instructions": %d, "run_ns": %d000000000,
			"translation_ns": %d, "translated_instructions": %d, "native_share": %v, "wave_instructions_per_second": %d`,
			dispatches, all, native, seconds, translation, 2*translation, share, rate)
	}
	want := compact(t, []byte(`{
		"version": 1,
		"incomplete": false,
		"totals": {`+figures(7, 800, 700, 5, 11, 0.875, 160)+`},
		"kernels": [
			{"name": "mul()", `+figures(4, 600, 600, 3, 6, 1, 200)+`},
			{"name": "add<int>()", `+figures(3, 200, 100, 2, 5, 0.5, 100)+`}],
		"processes": [
			{"program": "/a", "pid": 7, "gpu": "gfx90a", "engine": "avx512", "incomplete": false,
				"totals": {`+figures(6, 700, 700, 4, 11, 1, 175)+`}, "failures": []},
			{"program": "/b", "pid": 9, "gpu": "gfx942", "engine": "interp", "incomplete": false,
				"totals": {`+figures(1, 100, 0, 1, 0, 0, 100)+`},
				"failures": [{"kind": "fault", "message": "trap"}]}],
		"fidelity": {"exact_wave_instructions": 760, "approximate_wave_instructions": 40, "caveat": "`+fidelityCaveat+`",
			"approximate": [{"mnemonic": "v_b", "wave_instructions": 40, "approximation": "roughly"}],
			"exact": [{"mnemonic": "v_b", "wave_instructions": 650}, {"mnemonic": "v_a", "wave_instructions": 110}]}}`))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if empty := written(t, Merge(nil)); strings.Contains(empty, "null") || !strings.Contains(empty, `"native_share":0,`) {
		t.Errorf("a run without work gives %s", empty)
	}
}

func TestStatus(t *testing.T) {
	with := func(kind FailureKind) Record { return Record{Failures: []Failure{{Kind: kind}}} }
	for _, test := range []struct {
		records []Record
		want    int
	}{
		{nil, 0},
		{[]Record{{}}, 0},
		{[]Record{{}, with(Fault), {}}, 66},
		{[]Record{with(Setup), with(Fault)}, 125},
		{[]Record{with("from a later release")}, 125},
	} {
		if got := Merge(test.records).Status(); got != test.want {
			t.Errorf("%+v gives %d, want %d", test.records, got, test.want)
		}
	}
}

func TestEachKeeperLeavesItsLastRecord(t *testing.T) {
	dir := t.TempDir()
	nested, report := filepath.Join(dir, "nested"), filepath.Join(t.TempDir(), "stats")
	testenv.Check(t, os.Mkdir(nested, 0o777))
	for _, folder := range []string{dir, dir, nested} {
		k := NewKeeper(folder, report)
		testenv.Check(t, k.Save(Record{GPU: "early"}))
		testenv.Check(t, k.Save(Record{GPU: "late"}))
	}
	got, err := Collect(dir)
	testenv.Check(t, err)
	self, _ := os.Executable()
	one := Record{Program: self, PID: os.Getpid(), GPU: "late"}
	if diff := cmp.Diff([]Record{one, one, one}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := os.Stat(report); err != nil {
		t.Error("a process below run did not write the statistics that it was asked for")
	}
}

func TestKeeperOutsideRunWritesTheReport(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	k := NewKeeper("", "stats.json")
	t.Chdir(t.TempDir())
	testenv.Check(t, k.Save(Record{Kernels: []stats.Kernel{{Name: "k", Counts: gpu.Counts{Dispatches: 3}}}}))
	if data, _ := os.ReadFile(filepath.Join(dir, "stats.json")); !bytes.Contains(data, []byte(`"dispatches": 3`)) {
		t.Errorf("got %q", data)
	}
}

func TestReadersNeverSeePartOfARecord(t *testing.T) {
	dir := t.TempDir()
	k, large := NewKeeper(dir, ""), Record{GPU: strings.Repeat("x", 1<<16)}
	testenv.Check(t, k.Save(large))
	var savers sync.WaitGroup
	defer savers.Wait()
	for range 2 {
		savers.Go(func() {
			for range 100 {
				if err := k.Save(large); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 200 {
		_, err := load(k.path)
		testenv.Check(t, err)
	}
}

func TestCollectReportsWhatItCannotRead(t *testing.T) {
	for text, reason := range map[string]string{
		"":                            "the disk may be full",
		`{"version": 1, "pid":`:       "is damaged",
		`{"version": 2, "pid": "me"}`: "has version 2, not 1",
		`{}`:                          "has version 0",
	} {
		dir := t.TempDir()
		testenv.Check(t, os.WriteFile(filepath.Join(dir, "0.json"), []byte(text), 0o666))
		testenv.Check(t, NewKeeper(dir, "").Save(Record{}))
		if records, err := Collect(dir); len(records) != 1 || err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("beside %q: got %d records, %v; want 1, and %q", text, len(records), err, reason)
		}
	}
	if _, err := Collect(filepath.Join(t.TempDir(), "gone")); err == nil {
		t.Error("a folder that was removed passes for one without failures")
	}
}

func TestWriteKeepsLinksAndPipes(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Check(t, os.WriteFile("file", nil, 0o666))
	testenv.Check(t, os.Symlink("file", "link"))
	testenv.Check(t, Merge(nil).Write("link"))
	if data, _ := os.ReadFile("file"); !json.Valid(data) {
		t.Errorf("the link's file holds %q", data)
	}

	r, w, err := os.Pipe()
	testenv.Check(t, err)
	testenv.Check(t, Merge(nil).Write(fmt.Sprint("/dev/fd/", w.Fd())))
	testenv.Check(t, w.Close())
	if data, _ := io.ReadAll(r); !json.Valid(data) {
		t.Errorf("the pipe gave %q", data)
	}
}
