package cli

import (
	"encoding/json"
	"fmt"
	"io"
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

// thousands writes 1234567 as "1,234,567".
func thousands[N ~int | ~int64 | ~uint64](n N) string { return report.Thousands(n) }
