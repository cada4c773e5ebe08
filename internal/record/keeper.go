package record

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const (
	recordSuffix  = ".json"
	maxRecordSize = 256 << 20
)

// stored is a record as it lies on disk.
type stored struct {
	Version int `json:"version"`
	Record
}

// Keeper keeps one process's record on disk. It is safe for concurrent use.
type Keeper struct {
	program     string
	path, stats string // at most one is set

	mu sync.Mutex // orders saves, so that the last one stays
}

// NewKeeper returns a keeper that writes into dir, the value of [DirVariable].
// A process that is not below `run` has no such folder. Its keeper writes a
// report of its own to stats instead, or nothing if that is empty too.
func NewKeeper(dir, stats string) *Keeper {
	k := &Keeper{}
	k.program, _ = os.Executable() // only a label
	switch {
	case dir != "":
		// Process ids are reused, and repeat across namespaces.
		k.path = filepath.Join(dir, fmt.Sprintf("%d-%s%s", os.Getpid(), rand.Text(), recordSuffix))
	case stats != "":
		k.stats = stats
		if absolute, err := filepath.Abs(stats); err == nil {
			k.stats = absolute // the program may change its folder
		}
	}
	return k
}

// Save replaces the process's record. Call it on each failure, before the
// program hears of that and aborts, and again at exit.
func (k *Keeper) Save(r Record) error {
	r.Program, r.PID = k.program, os.Getpid()
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.stats != "":
		return Merge([]Record{r}).Write(k.stats)
	case k.path == "":
		return nil
	}
	data, err := json.Marshal(stored{Version, r})
	if err == nil {
		err = replaceFile(k.path, data)
	}
	if err != nil && len(r.Failures) > 0 {
		// An empty file fits on a full disk, and `run` takes it for a failure.
		_ = os.WriteFile(k.path, nil, 0o666)
	}
	return err
}

// Collect reads the records in a folder and below it, where a nested `run`
// keeps its own. With an error it still returns those that it could read.
func Collect(dir string) ([]Record, error) {
	var (
		records []Record
		first   error
	)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(path, recordSuffix) {
			var r Record
			if r, err = load(path); err == nil {
				records = append(records, r)
			}
		}
		if first == nil {
			first = err
		}
		return nil
	})
	return records, first
}

func load(path string) (Record, error) {
	name := filepath.Base(path)
	if info, err := os.Stat(path); err == nil && info.Size() > maxRecordSize {
		return Record{}, fmt.Errorf("record %s is past the limit of %d MiB", name, maxRecordSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Record{}, err
	}
	if len(data) == 0 {
		return Record{}, fmt.Errorf("record %s is empty: its process failed, and the disk may be full", name)
	}
	// Another version may have other types, so its number is the better reason.
	var s stored
	err = json.Unmarshal(data, &s)
	switch {
	case s.Version != Version && (err == nil || s.Version != 0):
		return Record{}, fmt.Errorf("record %s has version %d, not %d: use the command and the library of one release", name, s.Version, Version)
	case err != nil:
		return Record{}, fmt.Errorf("record %s is damaged: %w", name, err)
	}
	return s.Record, nil
}
