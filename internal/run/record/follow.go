package record

import (
	"io/fs"
	"path/filepath"
	"time"
)

// A Follower reads a folder of records again whenever they have changed.
type Follower struct {
	Dir  string
	seen time.Time
}

// News returns all records, or none if no process has saved one since the last call.
func (f *Follower) News() []Record {
	latest := f.seen
	_ = filepath.WalkDir(f.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != recordSuffix {
			return nil //nolint:nilerr // the last reading, by Collect, tells of errors
		}
		if info, err := entry.Info(); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
		return nil
	})
	if !latest.After(f.seen) {
		return nil
	}
	f.seen = latest
	records, _ := Collect(f.Dir) // likewise
	return records
}
