package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

// A dataFile holds a suite's cases, which its program takes minutes to read, so the sample is taken from the file.
//
// It has a name, a record of test bytes and a mark, which is the name in other capitals. The records follow.
// Both words end in a NUL.
type dataFile struct {
	path string // a pattern
	mark string

	once    sync.Once
	file    *os.File
	header  []byte
	records []candidate
	err     error
}

func (d *dataFile) recordSize() int { return len(d.header) - 2*(len(d.mark)+1) }

func (d *dataFile) read(s *suite) error {
	const longestHeader = 1 << 16
	paths, err := find(d.path)
	if err != nil {
		return err
	}
	d.file, err = os.Open(paths[0])
	if err != nil {
		return err
	}
	in := bufio.NewReaderSize(d.file, longestHeader)
	start, _ := in.Peek(longestHeader) // the file may be shorter
	before, _, found := bytes.Cut(start, []byte(d.mark+"\x00"))
	if !found || len(before) <= len(d.mark)+1 {
		return fmt.Errorf("%s has no header that ends in %s", paths[0], d.mark)
	}
	d.header = bytes.Clone(start[:len(before)+len(d.mark)+1])
	_, _ = in.Discard(len(d.header)) // they are in its buffer

	record, known := make([]byte, d.recordSize()), map[string]candidate{}
	for {
		_, err := io.ReadFull(in, record)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", paths[0], err)
		}
		words := wordsIn(record)
		if _, ok := known[words]; !ok {
			known[words] = candidate{words, s.isQuick(words)}
		}
		d.records = append(d.records, known[words])
	}
}

// wordsIn returns the strings in a record: the names of the function, the test and its category.
// Their offsets differ between releases.
func wordsIn(record []byte) string {
	const shortest = 4
	var words []string
	start := 0
	for i, b := range record {
		if b >= 'a' && b <= 'z' || b == '_' || i > start && b >= '0' && b <= '9' {
			continue
		}
		if b == 0 && i-start >= shortest {
			words = append(words, string(record[start:i]))
		}
		start = i + 1
	}
	return strings.Join(words, " ")
}

// writeSample writes a file like d, with a job's sample of the records.
func (d *dataFile) writeSample(path string, j *job) error {
	d.once.Do(func() { d.err = d.read(j.suite) })
	if d.err != nil {
		return d.err
	}
	data := bytes.Clone(d.header)
	record := make([]byte, d.recordSize())
	for _, i := range sample(d.records, j.sampleSize(), j.random()) {
		if _, err := d.file.ReadAt(record, int64(len(d.header)+i*len(record))); err != nil {
			return err
		}
		data = append(data, record...)
	}
	return os.WriteFile(path, data, 0o666)
}
