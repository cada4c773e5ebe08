package record

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Collect reads the records in a folder and below it, where a nested `run`
// keeps its own. With an error it still returns those that it could read.
func Collect(dir string) ([]Record, error) {
	var (
		records []Record
		first   error
	)
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if read := readers[filepath.Ext(path)]; err == nil && entry.Type().IsRegular() && read != nil {
			var r Record
			r, err = read(path)
			if err == nil {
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

var readers = map[string]func(path string) (Record, error){
	recordSuffix:  loadWithPresence,
	refusalSuffix: loadRefusal,
}

func contents(path string) ([]byte, error) {
	name := filepath.Base(path)
	if info, err := os.Stat(path); err == nil && info.Size() > maxRecordSize {
		return nil, fmt.Errorf("record %s is past the limit of %d MiB", name, maxRecordSize>>20)
	}
	data, err := os.ReadFile(path)
	if err == nil && len(data) == 0 {
		err = fmt.Errorf("record %s is empty: its process failed, and the disk may be full", name)
	}
	return data, err
}

// loadRefusal reads the file that the HSA library's C front leaves for a process
// in which Go cannot run. Its name starts with the process id and a dash, and
// it holds the program, a zero byte and the message.
func loadRefusal(path string) (Record, error) {
	data, err := contents(path)
	if err != nil {
		return Record{}, err
	}
	id, _, _ := strings.Cut(filepath.Base(path), "-")
	pid, _ := strconv.Atoi(id) // only a label
	program, message, _ := strings.Cut(string(data), "\x00")
	return Record{Program: program, PID: pid, Failures: []Failure{{Kind: Setup, Message: message}}}, nil
}

// loadWithPresence reads the presence first, since a process may finish in between.
func loadWithPresence(path string) (Record, error) {
	presence, _, err := readPresence(strings.TrimSuffix(path, recordSuffix) + presenceSuffix)
	if err != nil {
		return Record{}, err
	}
	r, err := load(path)
	if r.Incomplete {
		r.Presence = presence
	}
	return r, err
}

func load(path string) (Record, error) {
	name := filepath.Base(path)
	data, err := contents(path)
	if err != nil {
		return Record{}, err
	}
	// Another version may have other types, so its number is the better reason.
	var s stored
	err = json.Unmarshal(data, &s)
	switch {
	case s.Version != Version && (err == nil || s.Version != 0):
		return Record{}, fmt.Errorf("record %s has version %d, not %d: use the command and the library of one release",
			name, s.Version, Version)
	case err != nil:
		return Record{}, fmt.Errorf("record %s is damaged: %w", name, err)
	}
	return s.Record, nil
}
