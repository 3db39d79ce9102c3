// Package text is the one place where bytes become text.
package text

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark. Files that were concatenated have it in the middle too.
const BOM = "\ufeff"

// IsBlank reports whether r is a space, a control character such as Ctrl-Z, or a BOM.
// Readers trim those in mid-file, since dropping them here would shift byte offsets.
func IsBlank(r rune) bool { return r <= ' ' || r == '\ufeff' }

// NewReader reads r as its byte order mark says, and drops the mark. Text
// without one comes byte for byte.
func NewReader(r io.Reader) io.Reader { return NewReaderFrom(r, nil) }

// NewReaderFrom is NewReader with an encoding, or nil, for text without a mark.
func NewReaderFrom(r io.Reader, e encoding.Encoding) io.Reader {
	return &reader{r: r, encoding: e}
}

// A reader decodes only if it must, as a transform.Reader copies all text twice.
type reader struct {
	r        io.Reader
	encoding encoding.Encoding
	begun    bool
}

func (t *reader) Read(p []byte) (int, error) {
	if !t.begun {
		first := make([]byte, 1)
		if _, err := io.ReadFull(t.r, first); err != nil {
			return 0, err
		}
		t.r, t.begun = io.MultiReader(bytes.NewReader(first), t.r), true
		if t.encoding != nil || first[0] >= BOM[0] { // the marks of UTF-16 begin higher still
			t.r = transform.NewReader(t.r, unicode.BOMOverride(cmp.Or(t.encoding, encoding.Nop).NewDecoder()))
		}
	}
	return t.r.Read(p)
}

// Lookup returns an encoding by its name on the web or at IANA, and nil for "".
func Lookup(name string) (encoding.Encoding, error) {
	if e, err := htmlindex.Get(name); err == nil || name == "" {
		return e, nil
	}
	if e, _ := ianaindex.IANA.Encoding(name); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%q is not a known encoding; give one such as windows-1251, koi8-r, iso-8859-2 or gbk", name)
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

// EncodingAdvice is for text that does not seem Western.
const EncodingAdvice = "some names are neither UTF-8 nor Windows-1252, and are garbled; give --encoding, such as windows-1251 for Cyrillic"

// SeemsWestern reports whether DecodeRune can be trusted with the text. Four bytes in
// a row that are not UTF-8 are taken for a word in another script, since no Western
// name has that many accents together.
func SeemsWestern(text []byte) bool {
	for run := 0; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		if r < utf8.RuneSelf {
			run = 0
		} else if size == 1 {
			run++
		}
		if run == 4 {
			return false
		}
		text = text[size:]
	}
	return true
}
