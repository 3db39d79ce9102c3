package searcher

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/pathname"
)

// UCI has no option type for files, so they are known by name. This matches EvalFile, WeightsFile,
// NNUENetpath and their like, and leaves out logs and hash files, which an engine writes.
var networkOption = regexp.MustCompile(`(?i)eval|weight|net|nn|model`)

// NamesNetwork reports whether an option's value is the file of a network.
func NamesNetwork(option uci.Option) bool {
	if !networkOption.MatchString(option.Name) {
		return false
	}
	info, err := os.Stat(option.Value)
	return err == nil && info.Mode().IsRegular()
}

// Recorded returns an option's value for a manifest or a log. A network is recorded with a hash of its
// content, since a name such as best.safetensors does not identify it.
func Recorded(option uci.Option) string {
	if NamesNetwork(option) {
		return DescribeNetwork(option.Value)
	}
	return StoredValue(option.Value)
}

// listedPath matches an item of a list such as SyzygyPath's, or what follows "name=".
var listedPath = regexp.MustCompile(`(?:\b[A-Z]:[\\/])?[^:;="]+`)

// StoredValue applies pathname.Stored to the paths in an option's value.
func StoredValue(value string) string {
	stored := func(item string) string {
		if path := strings.Trim(item, " '"); strings.ContainsAny(path, `/\`) && !filepath.IsLocal(path) {
			return pathname.Stored(path)
		}
		return item
	}
	if _, err := os.Stat(value); err == nil || strings.Contains(value, "://") {
		return stored(value)
	}
	return listedPath.ReplaceAllStringFunc(value, stored)
}

// DescribeNetwork gives a file's bare name and its hash, which are the same from any folder.
func DescribeNetwork(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return StoredValue(path) // not a file: the engine either knows the name or reports an error
	}
	defer file.Close()
	content := sha256.New()
	_, _ = io.Copy(content, file)
	return fmt.Sprintf("%s sha256:%x", filepath.Base(path), content.Sum(nil))
}
