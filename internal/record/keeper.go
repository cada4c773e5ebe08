package record

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/wavetank/wavetank/internal/atomicfile"
)

const (
	recordSuffix  = ".json"
	refusalSuffix = ".refused"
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

// Collected reports whether there is a `run` above the process.
func (k *Keeper) Collected() bool { return k.path != "" }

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
		err = atomicfile.Write(k.path, data)
	}
	if err != nil && len(r.Failures)+len(r.Findings) > 0 {
		// An empty file fits on a full disk, and `run` takes it for a failure.
		_ = os.WriteFile(k.path, nil, 0o666)
	}
	return err
}
