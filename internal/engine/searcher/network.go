package searcher

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// DescribeNetwork gives a file's bare name and its hash, which are the same from any folder.
func DescribeNetwork(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return path // a name that the engine knows, or a fault that it reports
	}
	defer file.Close()
	content := sha256.New()
	_, _ = io.Copy(content, file)
	return fmt.Sprintf("%s sha256:%x", filepath.Base(path), content.Sum(nil))
}
