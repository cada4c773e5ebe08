package atomicfile

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Read returns all of a regular file of limited size. A pipe or a device might never end.
func Read(path string, limit int64) ([]byte, error) {
	data, _, err := ReadWithInfo(path, limit)
	return data, err
}

// ReadWithInfo also describes the very file that it has read.
func ReadWithInfo(path string, limit int64) ([]byte, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()                                                     //nolint:errcheck // it was only read
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead)) // growing would take twice the memory
	_, err = data.ReadFrom(io.LimitReader(f, limit))
	if err == nil {
		info, err = f.Stat()
	}
	return data.Bytes(), info, err
}
