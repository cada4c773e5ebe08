package record

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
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
	path, stats string // either may be empty

	saving sync.Mutex // orders saves, so that the last one stays

	mu       sync.Mutex
	presence *presence // nil unless the keeper is open below a run
}

// NewKeeper returns a keeper that writes into dir, the value of [DirVariable],
// and writes a report of this process alone to stats. Either may be empty.
func NewKeeper(dir, stats string) *Keeper {
	k := &Keeper{stats: stats}
	k.program, _ = os.Executable() // only a label
	if dir != "" {
		// Process ids are reused, and repeat across namespaces.
		k.path = filepath.Join(dir, fmt.Sprintf("%d-%s%s", os.Getpid(), rand.Text(), recordSuffix))
	}
	if absolute, err := filepath.Abs(stats); stats != "" && err == nil {
		k.stats = absolute // the program may change its folder
	}
	return k
}

// Collected reports whether there is a `run` above the process.
func (k *Keeper) Collected() bool { return k.path != "" }

// Open shows the `run`, if there is one, that the process uses the GPU. That lasts until [Keeper.Close] or its end.
func (k *Keeper) Open() (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.Collected() {
		k.presence, err = newPresence(strings.TrimSuffix(k.path, recordSuffix) + presenceSuffix)
	}
	return err
}

// AddKernels changes the number of those that run.
func (k *Keeper) AddKernels(n int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.presence != nil {
		k.presence.addKernels(n)
	}
}

// Close follows the last save.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.presence != nil {
		k.presence.remove()
		k.presence = nil
	}
}

// Save replaces the process's record. Call it on each failure, before the
// program hears of that and aborts, and again at exit.
func (k *Keeper) Save(r Record) error { return k.save(r, k.stats) }

// Update is [Keeper.Save] for a record that another will probably follow, and so writes to no pipe or device.
func (k *Keeper) Update(r Record) error {
	if atomicfile.IsStream(k.stats) {
		return k.save(r, "")
	}
	return k.save(r, k.stats)
}

func (k *Keeper) save(r Record, stats string) (err error) {
	r.Program = k.program
	r.PID = os.Getpid()
	k.saving.Lock()
	defer k.saving.Unlock()
	if k.Collected() {
		err = k.writeRecord(r)
	}
	if stats != "" {
		err = errors.Join(err, Merge([]Record{r}).Write(stats))
	}
	return err
}

func (k *Keeper) writeRecord(r Record) error {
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
