package input

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// DecodeRune reads the first character of text as UTF-8, or as Windows-1252 if
// it is not valid UTF-8.
func DecodeRune(text []byte) (r rune, size int) {
	if r, size = utf8.DecodeRune(text); r == utf8.RuneError && size == 1 {
		r = charmap.Windows1252.DecodeByte(text[0])
	}
	return r, size
}

// AppendUTF8 appends text, read with DecodeRune.
func AppendUTF8(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := DecodeRune(text)
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst
}
