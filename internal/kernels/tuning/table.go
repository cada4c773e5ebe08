// Package tuning measures kernels on the emulator, keeps the measurements, and judges the models that
// are fitted to them.
//
// A record has a time for every candidate. Whether a problem is held out depends on its size alone,
// and the same records and seed give the same model on one kind of CPU.
package tuning

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/textfile"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

// Setting is where a solver's kernels run.
type Setting struct {
	Solver       tile.Solver
	GPU          *target.GPU
	CUs, Threads int
}

// A Record holds the times of all candidates for one problem.
type Record struct {
	Setting
	Work   tile.Work
	Family *tile.Family
	rank.Sample
}

// NewRecord returns one without times, for a problem as its library describes it.
func NewRecord(s Setting, description string) (r Record, err error) {
	r.Setting = s
	r.Work, err = tile.ParseWork(description)
	if err != nil {
		return r, err
	}
	r.Family, err = tile.FamilyOf(s.Solver, s.GPU, r.Work.A, r.Work.B)
	if err != nil {
		return r, err
	}
	r.Request = r.Family.Request(r.Work)
	return r, nil
}

// A table is CSV with these columns, and then one of microseconds for each candidate.
var leading = []string{"version", "solver", "gpu", "cus", "threads", "problem"}

const (
	version = 1

	// MaxRecords is the limit for one training.
	MaxRecords = 20_000
)

// Format returns the table of some records.
func Format(records []Record) []byte {
	cells := make([]map[string]string, len(records))
	names := map[string]bool{}
	for i, r := range records {
		cells[i] = map[string]string{}
		for j, c := range r.Candidates() {
			name := r.Family.Name(c)
			names[name] = true
			cells[i][name] = strconv.FormatInt(max(r.Times[j].Microseconds(), 1), 10)
		}
	}
	candidates := slices.Sorted(maps.Keys(names))
	rows := [][]string{slices.Concat(leading, candidates)}
	for i, r := range records {
		row := []string{
			strconv.Itoa(version), string(r.Solver),
			r.GPU.Name, strconv.Itoa(r.CUs), strconv.Itoa(r.Threads), r.Work.String(),
		}
		for _, name := range candidates {
			row = append(row, cells[i][name])
		}
		rows = append(rows, row)
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer takes all
	return text.Bytes()
}

// Read returns the records in some tables. A folder stands for the .csv files in it.
func Read(paths ...string) (records []Record, err error) {
	for _, path := range paths {
		files := []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			files, _ = fs.Glob(os.DirFS(path), "*.csv") // the pattern is valid
			for i, name := range files {
				files[i] = filepath.Join(path, name)
			}
		}
		before := len(records)
		for _, file := range files {
			records, err = appendTable(records, file)
			if err != nil {
				return nil, err
			}
		}
		if len(records) == before {
			return nil, fmt.Errorf("%s has no measurements: 'wavetank rank measure' makes some", path)
		}
	}
	return records, nil
}

func appendTable(records []Record, path string) ([]Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	var header []string
	for line, err := range textfile.Lines(path, file, 10*MaxRecords) {
		if err != nil {
			return nil, err
		} else if strings.Trim(line.Text, ",; \t") == "" {
			continue
		}
		cells, _, err := textfile.Cells(strings.ToLower(line.Text))
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(cell), " ")
		}
		switch {
		case slices.Contains(cells, leading[0]): // also of a table that was appended to another
			header = cells
		case header == nil:
			err = errors.New("this is not the first line of what 'wavetank rank measure' writes, with its columns")
		case len(records) == MaxRecords:
			err = fmt.Errorf("there are more than %d problems", MaxRecords)
		case err == nil:
			var r Record
			r, err = parseRecord(header, cells)
			records = append(records, r)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", line.Where(), err)
		}
	}
	return records, nil
}

func parseRecord(header, cells []string) (r Record, err error) {
	named := map[string]string{}
	for i := range min(len(header), len(cells)) {
		named[header[i]] = cells[i]
	}
	if n, _ := parseCount(named["version"]); n != version {
		return r, fmt.Errorf("it has version %.20q, and this Wavetank reads version %d", named["version"], version)
	} else if len(cells) != len(header) {
		return r, fmt.Errorf("it has %d columns, and the first line has %d", len(cells), len(header))
	}
	count := func(name string) int {
		n, ok := parseCount(named[name])
		if err == nil && !ok {
			err = fmt.Errorf("%s is %.20q, and must be a whole number above 0", name, named[name])
		}
		return n
	}
	s := Setting{Solver: tile.Solver(named["solver"])}
	if s.Solver != tile.GEMM && s.Solver != tile.Conv {
		return r, fmt.Errorf("the solver %.20q is neither %s nor %s", s.Solver, tile.GEMM, tile.Conv)
	}
	s.GPU, err = target.Lookup(named["gpu"])
	if err != nil {
		return r, err
	}
	r, err = NewRecord(s, named["problem"])
	if err != nil {
		return r, err
	}
	r.CUs, r.Threads = count("cus"), count("threads")
	for _, c := range r.Candidates() {
		r.Times = append(r.Times, time.Duration(count(r.Family.Name(c)))*time.Microsecond)
	}
	return r, err
}

// parseCount takes 64.0 and 6.4E+01 too, as spreadsheets write them, but not 1.000, which may mean a thousand.
func parseCount(text string) (n int, ok bool) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || x != math.Trunc(x) || x < 1 || x > math.MaxInt32 || strings.HasSuffix(text, ".000") {
		return 0, false
	}
	return int(x), true
}
