package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/internal/pages/report"
)

// result prints a command's result: value as JSON with --json, else what text writes.
func (a *app) result(value any, text func(w io.Writer)) error {
	if a.json {
		encoder := json.NewEncoder(escaping{a.stdout})
		encoder.SetEscapeHTML(false)
		a.progress.clear()
		return encoder.Encode(value)
	}
	var out strings.Builder
	text(&out)
	a.progress.clear()
	_, err := io.WriteString(escaping{a.stdout}, out.String())
	return err
}

// notef prints a line on standard error.
func (a *app) notef(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

// warnf prints a warning on standard error.
func (a *app) warnf(format string, args ...any) { a.notef("warning: "+format, args...) }

// mayWrite refuses a path that holds a file already, unless --force was given.
// A folder, or one of the other files that the command uses, is always refused.
func mayWrite(path string, force bool, used ...string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder: name a file", path)
	case err == nil && !info.Mode().IsRegular():
		return nil
	case err == nil && !force:
		return fmt.Errorf("%s exists: choose another name, or replace it with --force", path)
	case slices.ContainsFunc(used, func(other string) bool { return samePath(path, other) }):
		return usagef("writing %s would replace a file that this command uses: choose another name", path)
	}
	return nil
}

// thousands writes 1234567 as "1,234,567".
func thousands[N ~int | ~int64 | ~uint64](n N) string { return report.Thousands(n) }

// sameFile reports whether two paths lead to one file or folder.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// samePath is sameFile for a file that need not exist yet.
func samePath(a, b string) bool {
	return sameFile(a, b) || filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}
