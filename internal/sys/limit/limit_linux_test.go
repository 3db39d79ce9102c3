package limit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadFileRefusesWhatCannotFit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "manifest.json")
	if err := os.WriteFile(path, []byte("{}"), 0o666); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(path); err != nil || string(data) != "{}" {
		t.Fatalf("got %q, %v", data, err)
	}
	if err := os.Truncate(path, room()/5); err != nil { // a hole, which takes no disk
		t.Fatal(err)
	}
	if _, err := ReadFile(path); err == nil || !strings.Contains(err.Error(), "would take") {
		t.Errorf("got %v", err)
	}
}
