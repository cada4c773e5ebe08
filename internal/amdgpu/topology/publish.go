package topology

import (
	"fmt"
	"os"
	"path/filepath"
)

// FilesVariable is the environment variable that names the folder from [System.Publish].
const FilesVariable = "WAVETANK_DRIVER_FILES"

// A Machine is a system that processes may share.
type Machine struct {
	System
	Folder string // of the driver's files, which stands for "/"; empty if the system is one process's own
}

// UsageFile returns the path of the table of package usage, if there is a folder.
func (m Machine) UsageFile() string {
	if m.Folder == "" {
		return ""
	}
	return filepath.Join(m.Folder, "usage")
}

// Publish writes the driver's files into a folder of dir. Processes with the same GPUs share that folder, and none
// sees it half written. Unless the size of memory is fixed, it follows what the host has at the moment, so all take
// that of the first.
func (s System) Publish(dir string, fixedMemory bool) (Machine, error) {
	dir, err := filepath.EvalSymlinks(dir) // so that the folder is the start of each resolved path in it
	if err != nil {
		return Machine{}, err
	}
	m := Machine{s, filepath.Join(dir, fmt.Sprintf("driver-%dx%s-%d", s.GPUs, s.GPU.Name, s.CUs))}
	if fixedMemory {
		m.Folder += fmt.Sprint("-", s.Memory)
	}
	if !exists(m.Folder) {
		err = m.write()
	}
	if err != nil {
		return Machine{}, err
	}
	text, err := os.ReadFile(filepath.Join(m.Folder, s.Cards()[0].deviceFolder(), "mem_info_vram_total"))
	if err == nil {
		_, err = fmt.Sscan(string(text), &m.Memory)
	}
	return m, err
}

func (m Machine) write() error {
	draft, err := os.MkdirTemp(filepath.Dir(m.Folder), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // it goes with its parent anyway
	if err := m.tree().write(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, m.Folder); err != nil && !exists(m.Folder) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (t tree) write(root string) error {
	for name, data := range t.files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o444); err != nil {
			return err
		}
	}
	for name, to := range t.links {
		if !filepath.IsAbs(to) {
			to, _ = filepath.Rel(filepath.Dir(name), to) // both are below the root
		}
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.Symlink(to, path); err != nil {
			return err
		}
	}
	return nil
}
