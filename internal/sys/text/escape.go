package text

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Escape makes a file's name fit for JSON and TOML, which hold only UTF-8. Any
// other byte becomes NUL, which no path has, and two hex digits.
func Escape(s string) string {
	var escaped strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, "\x00%02x", s[0])
		} else {
			escaped.WriteString(s[:size])
		}
		s = s[size:]
	}
	return escaped.String()
}

// Unescape undoes Escape.
func Unescape(s string) string {
	parts := strings.Split(s, "\x00")
	for i, part := range parts[1:] {
		if b, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(b) == 1 {
			parts[i+1] = string(b) + part[2:]
		} else {
			parts[i+1] = "\x00" + part
		}
	}
	return strings.Join(parts, "")
}
