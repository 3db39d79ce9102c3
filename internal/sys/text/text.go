// Package text is the one place where bytes become text.
package text

import (
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark, which joined files have in their midst too.
const BOM = "\ufeff"

// NewReader reads r as its byte order mark says, and drops the mark. Text
// without one comes byte for byte.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile is os.ReadFile through NewReader.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(NewReader(file))
}

// maxConfig is far more than any file of settings needs.
const maxConfig = 1 << 20

// ReadConfig is ReadFile for a file of settings. It refuses one of over 1 MiB at once.
func ReadConfig(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	config, err := io.ReadAll(io.LimitReader(NewReader(file), maxConfig+1))
	if len(config) > maxConfig {
		return nil, fmt.Errorf("%s is over %d MiB; check that it is the config file", path, maxConfig>>20)
	}
	return config, err
}

// DecodeRune reads the first character of text as UTF-8, or as Windows-1252 if
// it is not valid UTF-8. Collections of games mix the two, even within a file.
func DecodeRune(text []byte) (r rune, size int) {
	r, size = utf8.DecodeRune(text)
	if r == utf8.RuneError && size == 1 {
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
