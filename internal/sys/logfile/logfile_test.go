package logfile

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRotation(t *testing.T) {
	dir := t.TempDir()
	for i := range 9 { // opened anew each time, as by separate runs
		file := &File{Path: filepath.Join(dir, "log"), MaxBytes: 4, Backups: 2}
		fmt.Fprintln(file, i)
		file.Close()
	}
	got := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		got[entry.Name()] = string(text)
	}
	if want := map[string]string{"log": "8\n", "log.1": "6\n7\n", "log.2": "4\n5\n"}; !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFailedRotationIsReportedAndLosesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.MkdirAll(filepath.Join(path+".1", "in the way"), 0o777); err != nil {
		t.Fatal(err)
	}
	file := &File{Path: path, MaxBytes: 4, Backups: 1}
	fmt.Fprintln(file, "first")
	fmt.Fprintln(file, "second")
	err := file.Close()
	if text, _ := os.ReadFile(path); err == nil || string(text) != "first\n" {
		t.Errorf("the log holds %q, and Close gave %v", text, err)
	}
}

func TestLines(t *testing.T) {
	var out strings.Builder
	log := slog.New(Handler(&out, slog.LevelWarn)).With("game", 3)
	log.Info("hidden")
	log.Warn("two\nlines", "ply", 7)
	want := regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} WARNING two lines; ply=7; game=3\n$`)
	if !want.MatchString(out.String()) {
		t.Errorf("got %q", out.String())
	}
}
