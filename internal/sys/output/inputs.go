package output

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

func (t Target) checkInputs() error {
	existing, err := os.Stat(t.Path)
	for _, input := range t.Inputs {
		if input == "" {
			continue
		}
		program, _ := exec.LookPath(input)
		if SamePath(t.Path, input) || SameFile(t.Path, program) {
			return NameError{fmt.Errorf("writing %s would replace a file that this command uses: choose another name", t.Path)}
		}
		if err == nil && holds(input, existing, map[string]bool{}) {
			return NameError{fmt.Errorf("%s is part of %s, which this command uses: choose another name", t.Path, input)}
		}
	}
	return nil
}

// holds reports whether file is below dir, under any name or link.
func holds(dir string, file fs.FileInfo, seen map[string]bool) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() || seen[dir] {
		return false
	}
	seen[dir] = true
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if err == nil && (os.SameFile(info, file) || info.IsDir() && holds(path, file, seen)) {
			return true
		}
	}
	return false
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// SamePath is SameFile for a file that need not exist yet.
func SamePath(a, b string) bool {
	return SameFile(a, b) || filepath.Base(a) == filepath.Base(b) && SameFile(filepath.Dir(a), filepath.Dir(b))
}
