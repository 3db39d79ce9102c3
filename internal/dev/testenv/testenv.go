// Package testenv finds what some tests need beyond Go: real programs, Python
// libraries and a folder of real files. A test whose need is missing skips and
// names it; with CHESSMILL_NO_SKIP set, as in CI, it fails instead.
// CHESSMILL_NO_SHARED excuses the folder alone, which not everybody has.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips or fails a test for want of the named thing.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CHESSMILL_NO_SKIP") != "" {
		t.Fatalf("needs %s, and CHESSMILL_NO_SKIP is set", what)
	}
	t.Skipf("needs %s", what)
}

// root is found before any test can leave its package's folder. The source's own
// path would not do: -trimpath hides it.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Root returns a path under the root of the repository.
func Root(elem ...string) string { return filepath.Join(append([]string{root}, elem...)...) }

// Shared returns a path in the folder of other people's files, which is kept
// beside the repository as ../shared.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	if os.Getenv("CHESSMILL_NO_SHARED") != "" {
		t.Skip("needs ../shared, and CHESSMILL_NO_SHARED is set")
	}
	path := Root(append([]string{"..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "../shared/"+strings.Join(elem, "/")+" (CHESSMILL_NO_SHARED=1 leaves out such tests)")
	}
	return path
}

// Program returns the path of a program on the PATH or in Debian's games folder.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/games/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "the program "+name)
	return ""
}

// Python returns the python3 on the PATH, if it has the given top-level modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, "python3")
	const probe = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
	if exec.Command(python, append([]string{"-c", probe}, modules...)...).Run() != nil {
		Missing(t, "Python with "+strings.Join(modules, ", "))
	}
	return python
}
