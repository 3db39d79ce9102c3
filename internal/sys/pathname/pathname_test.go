package pathname_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chessmill/chessmill/internal/sys/pathname"
)

func TestNoFolderOutsideTheWorkingOneIsStored(t *testing.T) {
	home := t.TempDir()
	work, private := filepath.Join(home, "work"), filepath.Join(home, "private")
	if err := os.Mkdir(work, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(work)
	for _, c := range []struct{ folder, path, want string }{
		{"", "./games/a.pgn", "games/a.pgn"},
		{"", filepath.Join(work, "games", "a.pgn"), "games/a.pgn"},
		{"", "../work/games/a.pgn", "games/a.pgn"},
		{"", filepath.Join(private, "a.pgn"), "a.pgn"},
		{"", "../private/a.pgn", "a.pgn"},
		{"", "-", "-"},
		{"", "https://example.org/games/a.pgn", "https://example.org/games/a.pgn"},
		{private, filepath.Join(private, "2024", "a.pgn"), "2024/a.pgn"},
		{"../private", "../private/2024/a.pgn", "2024/a.pgn"},
		{"games", "games/2024/a.pgn", "games/2024/a.pgn"},
	} {
		got := pathname.Stored(c.path)
		if c.folder != "" {
			got = pathname.StoredIn(c.folder, c.path)
		}
		if got != c.want {
			t.Errorf("%s in %q is stored as %s, want %s", c.path, c.folder, got, c.want)
		}
	}
	t.Chdir(string(filepath.Separator))
	if got := pathname.Stored(filepath.Join(private, "a.pgn")); got != "a.pgn" {
		t.Errorf("from the root, a file is stored as %s", got)
	}
}
