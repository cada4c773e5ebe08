package atomicfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// Read returns all of a regular file of limited size. A pipe or a device might never end.
func Read(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()                                                     //nolint:errcheck // it was only read
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead)) // growing would take twice the memory
	_, err = data.ReadFrom(io.LimitReader(f, limit))
	return data.Bytes(), err
}
