package topology

import (
	"fmt"
	"os"
	"path/filepath"
)

// FilesVariable is the environment variable that names the folder from [System.Publish].
const FilesVariable = "WAVETANK_DRIVER_FILES"

// Publish writes the driver's files into a folder of dir, which stands for "/", and returns its path.
// Processes with the same GPUs share that folder, and none sees it half written.
//
// The size of memory is that of the first, since by default it follows what the host has at the moment.
func (s System) Publish(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir) // so that the folder is the start of each resolved path in it
	if err != nil {
		return "", err
	}
	folder := filepath.Join(dir, fmt.Sprintf("driver-%dx%s-%d", s.GPUs, s.GPU.Name, s.CUs))
	if exists(folder) {
		return folder, nil
	}
	draft, err := os.MkdirTemp(dir, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // it goes with dir anyway
	if err := s.tree().write(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, folder); err != nil && !exists(folder) {
		return "", err
	}
	return folder, nil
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
