// Package pathname holds the one rule for paths that are written into results,
// which people publish: none is absolute, or leads out of the working folder.
package pathname

import (
	"path/filepath"
	"strings"
)

// Stored returns a path as a result may hold it: from the working folder if it
// lies there, and otherwise by its name alone. A URL stays as it is.
func Stored(path string) string {
	if path == "" || strings.Contains(path, "://") {
		return path
	}
	if local, ok := Local(path); ok {
		return local
	}
	full, _ := filepath.Abs(path) // so that ".." has a name
	return filepath.Base(full)
}

// StoredIn is Stored for a file that was found in a folder that the user gave.
// Outside the working folder, the file keeps its path within that folder.
func StoredIn(folder, path string) string {
	if _, ok := Local(path); !ok {
		if within, err := filepath.Rel(folder, path); err == nil && within != "." && filepath.IsLocal(within) {
			return filepath.ToSlash(within)
		}
	}
	return Stored(path)
}

// Local returns the path from the working folder, with forward slashes, and whether it
// lies there. If the working folder is a root, no absolute path counts as lying in it.
func Local(path string) (string, bool) {
	here, err := filepath.Abs(".")
	if err == nil && !filepath.IsLocal(path) && here != filepath.Dir(here) {
		full, _ := filepath.Abs(path)
		path, _ = filepath.Rel(here, full)
	}
	return filepath.ToSlash(filepath.Clean(path)), filepath.IsLocal(path)
}
