package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// escapeControls spells out the characters that a terminal would obey, which
// the names of files, engines and players may hold. Tabs and line ends stay,
// and JSON keeps its meaning.
func escapeControls(text []byte) []byte {
	escaped := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '\t', r == '\n', bytes.HasPrefix(text, []byte("\r\n")):
			escaped = append(escaped, text[0])
		case r < ' ', r == utf8.RuneError && size == 1 && text[0] < 0xa0: // the latter are controls on an 8-bit terminal
			escaped = fmt.Appendf(escaped, `\x%02x`, text[0])
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		default:
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return escaped
}

// escaping is a writer of whole lines that passes them through escapeControls.
type escaping struct{ io.Writer }

func (w escaping) Write(text []byte) (int, error) {
	if _, err := w.Writer.Write(escapeControls(text)); err != nil {
		return 0, err
	}
	return len(text), nil
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// dataOutput returns standard output for games and other data, which reach a
// pipe or a file byte for byte.
func (a *app) dataOutput() io.Writer {
	if isTerminal(a.stdout) {
		return belowProgress{escaping{a.stdout}, a.progress}
	}
	return belowProgress{a.stdout, a.progress}
}

// belowProgress writes to standard output without breaking into the bar.
type belowProgress struct {
	out      io.Writer
	progress *progress
}

func (w belowProgress) Write(text []byte) (int, error) {
	w.progress.clear()
	return w.out.Write(text)
}
