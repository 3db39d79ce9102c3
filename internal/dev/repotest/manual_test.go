package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/loop/sample"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestREADMECommands runs, in order, every line of the README's code that calls
// one of our programs. The built-in sample plays the part of the reader's games.
func TestREADMECommands(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	build := exec.Command("go", "build", "-o", bin, "./cmd/...")
	build.Dir = testenv.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.WriteFile(filepath.Join(dir, "games.pgn.zst"), sample.PGN, 0o666); err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("```sh\n[^`]*").FindAllString(readText(t, testenv.Root("README.md")), -1)
	lines := regexp.MustCompile(`(?m)^(chessmill|build-dataset|train) [^#\n]*`).FindAllString(strings.Join(blocks, ""), -1)
	for _, line := range lines {
		words := strings.Fields(line)
		command := exec.Command(filepath.Join(bin, words[0]), words[1:]...)
		command.Dir = dir
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	if report := readText(t, filepath.Join(dir, "runs", "001", "report.html")); !strings.Contains(report, "<svg") {
		t.Error("the report has no chart")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(testenv.Root("docs", "*.md"))
	link, heading := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, page := range append(pages, testenv.Root("README.md")) {
		for _, match := range link.FindAllStringSubmatch(readText(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			if err == nil && !found {
				for _, title := range heading.FindAllStringSubmatch(readText(t, target), -1) {
					anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
					found = found || anchor == match[2]
				}
			}
			if !found {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), match[0][1:])
			}
		}
	}
}
