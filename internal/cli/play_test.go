package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestPlayKeepsALogOfEachGame(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	for range 2 { // probably within one second
		if out, err := exec.Command("chessmill", "play", "-m", "auto", "-d", "1", "-e", "moves", "--max", "1", "--log-folder", dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	logs, err := os.ReadDir(dir)
	if len(logs) != 2 {
		t.Fatalf("logs: %v, %v", logs, err)
	}
	name := regexp.MustCompile(`^\d{6}_\d{6}_game\.log$`)
	content := regexp.MustCompile(`^Seed: None\nDepth: 1\nTurn 1: Team 1: o1 from e2 to e3\nStopped .*\nTime taken for turn: \d+\.\ds\nFinished\n$`)
	for _, log := range logs {
		if text, _ := os.ReadFile(filepath.Join(dir, log.Name())); !name.MatchString(log.Name()) || !content.Match(text) {
			t.Errorf("%s holds:\n%s", log.Name(), text)
		}
	}
}
