package atomicfile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const tempSuffix = ".chessmill-tmp"

// tempName matches a temporary file, and captures the stem of the name that it was to get.
var tempName = regexp.MustCompile(`(?s)^\.(.*)\.[0-9a-f]{16}` + regexp.QuoteMeta(tempSuffix) + `$`)

// stem shortens a file's name so that a temporary name made from it is not too long.
func stem(path string) string {
	name := filepath.Base(path)
	return strings.ToValidUTF8(name[:min(len(name), 200)], "")
}

// createTemp makes a temporary file beside path, and holds it while it is open.
func createTemp(path string) (*os.File, error) {
	for {
		name := fmt.Sprintf(".%s.%016x%s", stem(path), rand.Uint64(), tempSuffix)
		f, err := os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
		hold(f)
		if _, err := os.Lstat(f.Name()); !os.IsNotExist(err) {
			return f, nil
		}
		_ = f.Close() // another process deleted it as abandoned before it was locked
	}
}

// IsTemp reports whether a file name is one of this package's temporary ones.
func IsTemp(name string) bool { return strings.HasSuffix(name, tempSuffix) }

// RemoveStale deletes the temporary files that a killed writer left in dir, but only
// those for names that the caller owns by holding the folder's lock. Other commands
// may be writing their own files there.
func RemoveStale(dir string, owns func(name string) bool) {
	for _, temp := range temps(dir, owns) {
		_ = os.Remove(temp)
	}
}

// RemoveAbandoned deletes the temporary files for path whose writers have died.
func RemoveAbandoned(path string) {
	path = followLinks(path)
	for _, temp := range temps(filepath.Dir(path), func(name string) bool { return name == stem(path) }) {
		removeUnlessHeld(temp)
	}
}

func temps(dir string, wanted func(name string) bool) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if match := tempName.FindStringSubmatch(entry.Name()); match != nil && entry.Type().IsRegular() && wanted(match[1]) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
