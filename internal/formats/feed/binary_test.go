package feed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBinaryIsNeverText(t *testing.T) {
	const game = "[Event \"a\"]\n\n1. e4 e5 1-0\n\n"
	games := strings.Repeat(game, 100)
	utf16 := strings.Join(strings.Split(games, ""), "\x00") + "\x00"
	for _, c := range []struct{ name, data, refusal string }{
		{"a", "SQLite format 3\x00" + games, "SQLite"},
		{"a", "\x80\x04\x95" + games, "pickle"},
		{"a", "(lp0\nV" + games, "pickle"},
		{"a", "\x93NUMPY\x01\x00" + games, "NumPy"},
		{"a", "\x89HDF\r\n\x1a\n" + games, "HDF5"},
		{"a", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + games, ".xls"},
		{"a", "PK\x03\x04" + strings.Repeat("\x00", 26) + "mimetypeapplication/vnd.oasis.opendocument.spreadsheet", "ODS"},
		{"a", "%PDF-1.7\n" + games, "PDF"},
		{"a", "Scid.si\x00" + games, "Scid"},
		{"a.cbh", "\x00\x00\x2c\x00\x2e\x01" + games, "ChessBase"},
		{"a", "\x92\xda\x0a\x03" + games, "unknown kind"},
		{"a", games + "\x01\x02\x03\x04\x05\x06" + games, "unknown kind"},
		{"a", utf16, "--encoding"},
		{"a", "\xff\xfe" + utf16, ""},
		{"a", game + strings.Repeat("\x00", 4096) + game + "\x00" + game + "\x1a", ""},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.data), 0o644); err != nil {
			t.Fatal(err)
		}
		sources, err := List(context.Background(), []string{path}, nil, nil)
		if c.refusal == "" && (err != nil || sources[0].Format != "pgn") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%.20q: got %v, want %q", c.data, err, c.refusal)
		}
	}
}
