package rank

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/textfile"
	"github.com/wavetank/wavetank/internal/kernels/rank/net"
)

// fileNames returns those of a model's metadata and of its two networks, after MIOpen's.
func fileNames(solver string) (metadata, problem, kernel string) {
	const suffix = ".tn.model"
	return solver + "_metadata" + suffix, solver + "_input_encoder" + suffix, solver + "_kernel_config_encoder" + suffix
}

// Paths returns those of the files that [Model.Save] writes to a folder.
func Paths(dir, solver string) []string {
	metadata, problem, kernel := fileNames(solver)
	return []string{filepath.Join(dir, metadata), filepath.Join(dir, problem), filepath.Join(dir, kernel)}
}

// maxFile is the limit for each file of a model.
const maxFile = 16 << 20

// A Folder holds models.
type Folder struct {
	Name  string // for messages
	Files fs.FS
}

// Load reads a solver's model, and runs the test vectors of its networks. An error names the file at fault.
func (f Folder) Load(solver string, schema Schema) (*Model, error) {
	name, problem, kernel := fileNames(solver)
	m := &Model{source: filepath.Join(f.Name, name)}
	if err := f.read(name, func(text []byte) error { return m.parse(text, solver, schema) }); err != nil {
		return nil, err
	}
	if err := f.read(problem, func(text []byte) error { return m.problem.parse(text, m.Problem, name) }); err != nil {
		return nil, err
	}
	err := f.read(kernel, func(text []byte) error {
		if err := m.kernel.parse(text, m.Kernel, name); err != nil || m.kernel.Outputs() == m.problem.Outputs() {
			return err
		}
		return fmt.Errorf("it gives %d numbers, and %s gives %d", m.kernel.Outputs(), problem, m.problem.Outputs())
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (f Folder) read(name string, parse func([]byte) error) error {
	text, err := f.contents(name)
	if err == nil {
		err = parse([]byte(textfile.Decode(text)))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w; 'wavetank rank train' makes a model", filepath.Join(f.Name, name), err)
	}
	return nil
}

func (f Folder) contents(name string) ([]byte, error) {
	if info, err := fs.Stat(f.Files, name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("it is not a file of up to %d MiB", maxFile>>20)
	}
	file, err := f.Files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	return io.ReadAll(io.LimitReader(file, maxFile))
}

func (m *metadata) parse(text []byte, solver string, schema Schema) error {
	named := func(f feature, name string) bool { return f.Name == name && f.Least <= f.Greatest }
	has := func(e encoder, names []string) bool { return slices.EqualFunc(e.Features, names, named) }
	switch err := json.Unmarshal(text, m); {
	case m.Version > version:
		return fmt.Errorf("it has version %d, and this Wavetank reads version %d", m.Version, version)
	case err != nil:
		return fmt.Errorf("it is not the metadata of a model: %w", err)
	case m.Version < 1:
		return errors.New("it has no version, so it is not the metadata of one of Wavetank's models")
	case m.Solver != solver:
		return fmt.Errorf("it is for the solver %q", m.Solver)
	case !has(m.Problem, schema.Problem) || !has(m.Kernel, schema.row()):
		return errors.New("its features are not those that this Wavetank computes, each with its range")
	}
	return nil
}

func (t *tower) parse(text []byte, e encoder, metadata string) (err error) {
	t.Network, _, err = net.Parse(text)
	if err != nil {
		return err
	}
	t.features = e.Features
	if t.Inputs() != len(e.Features) || t.Digest() != e.Digest {
		return fmt.Errorf("it is not the network that %s describes", metadata)
	}
	return nil
}

// Save writes the model's files to a folder.
func (m *Model) Save(dir string) error {
	name, problem, kernel := fileNames(m.Solver)
	if err := m.problem.save(filepath.Join(dir, problem)); err != nil {
		return err
	}
	if err := m.kernel.save(filepath.Join(dir, kernel)); err != nil {
		return err
	}
	text, err := json.MarshalIndent(m.metadata, "", " ")
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, name), append(text, '\n'))
}

func (t tower) save(path string) error {
	tests := net.Zeros(3, t.Inputs())
	for i := range tests.Values {
		tests.Values[i] = float32(i*i%17-8) / 8 // any in the range
	}
	text, err := t.Format(tests)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text)
}
