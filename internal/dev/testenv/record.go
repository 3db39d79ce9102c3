package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Promised compares lines with those recorded in a file. A line that has gone
// is a broken promise. A new one must be recorded, by running the test with
// CHESSMILL_RECORD set; that never removes a line.
func Promised(t testing.TB, path string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
	for _, line := range recorded {
		if !slices.Contains(lines, line) {
			t.Errorf("%s promises what has gone or changed: %s", path, line)
		}
	}
	if os.Getenv("CHESSMILL_RECORD") != "" {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, lines))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range lines {
		if !slices.Contains(recorded, line) {
			t.Errorf("new, and promised for good once CHESSMILL_RECORD=1 adds it to %s: %s", path, line)
		}
	}
}
