package atomicfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// A TempDir is a temporary folder that a later run can remove if this one is killed.
type TempDir struct {
	Path  string
	owner *os.File // held while the folder is in use
}

const ownerName = "owner"

// NewTempDir is os.MkdirTemp.
func NewTempDir(parent, prefix string) (*TempDir, error) {
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	owner, err := createTemp(filepath.Join(path, ownerName))
	if err != nil {
		_ = os.Remove(path)
		return nil, err
	}
	return &TempDir{path, owner}, nil
}

// Remove deletes the folder and all that is in it.
func (d *TempDir) Remove() error {
	_ = d.owner.Close()
	return os.RemoveAll(d.Path)
}

// RemoveAbandonedDirs deletes the folders of NewTempDir whose processes have died.
func RemoveAbandonedDirs(parent, prefix string) {
	parent = cmp.Or(parent, os.TempDir())
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if files, _ := os.ReadDir(dir); len(files) < 2 {
			continue // it may be so new that it is not yet held
		}
		owners := temps(dir, func(name string) bool { return name == ownerName })
		if len(owners) == 1 && removeUnlessHeld(owners[0]) {
			_ = os.RemoveAll(dir)
		}
	}
}
