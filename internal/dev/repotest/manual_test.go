package repotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats/sample"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A walkThrough is a page whose commands a reader types in order.
type walkThrough struct {
	page string
	// until is the heading at which the walk-through ends, if the page goes on.
	until string
	// shrink holds flags that are added to a command, where they win over the page's.
	shrink map[string]string
	// prints are parts of what the commands print, and makes of the files that they leave.
	prints []string
	makes  map[string]string
}

var walkThroughs = []walkThrough{
	{
		page:   "README.md",
		shrink: map[string]string{"run": "--games 20 --epochs 1"},
		makes:  map[string]string{"runs/001/report.html": "<svg", "runs/002/report.html": "<svg"},
	},
	{
		page:   "docs/your-games.md",
		shrink: map[string]string{"match": "--games 2 --nodes 500", "puzzles": "--nodes 5000"},
		prints: []string{"material: its error", "2 games in match.pgn"},
		makes: map[string]string{
			"audit.html": "<svg", "runs/001/report.html": "<svg", "errors.html": "<svg",
			"puzzles.html": "<script", // a page without puzzles has none
		},
	},
	{
		page: "docs/nnue.md", until: "## The inference",
		shrink: map[string]string{"selfplay": "--games 30 --soft-nodes 200", "run": "--generations 1 --games 10", "match": "--games 4 --nodes 500"},
		prints: []string{"read in place", "(768 -> 256)x2 -> 1 in runs/001", "harmless", "generation 1", "SPRT [0, 10]"},
		makes:  map[string]string{"net.json": `"hidden":256`},
	},
	{
		page: "docs/human.md", until: "## Playing",
		shrink: map[string]string{"train": "--max-games 60 --epochs 1", "play": "--mode auto --max-moves 4"},
		prints: []string{"of the moves that were played", "to keep what the move head of --init knows", "Turn 2"},
	},
	{
		page: "docs/from-nothing.md", until: "## How it learns",
		shrink: map[string]string{"run": "--generations 2 --games 10", "match": "--games 2 --nodes 200"},
		makes:  map[string]string{"runs/001/report.html": "<svg", "runs/001/net.json": `"mirrored":true`},
	},
}

// commands returns the lines of the page's shell code that call one of our programs.
func (w walkThrough) commands(t *testing.T) []string {
	text := readText(t, testenv.Root(w.page))
	if w.until != "" {
		text, _, _ = strings.Cut(text, w.until)
	}
	blocks := regexp.MustCompile("```sh\n[^`]*").FindAllString(text, -1)
	return regexp.MustCompile(`(?m)^(chessmill|build-dataset|train) [^#\n]*`).FindAllString(strings.Join(blocks, ""), -1)
}

// The reader's games are the built-in sample, and self-play: weak enough to leave
// puzzles, and enough of it to hold out the ten games that a verdict takes.
func TestWalkThroughsRunAsPrinted(t *testing.T) {
	bin := t.TempDir()
	build := exec.Command("go", "build", "-o", bin, "./cmd/...")
	build.Dir = testenv.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	pile := filepath.Join(t.TempDir(), "games.pgn")
	play := exec.Command(filepath.Join(bin, "chessmill"), "selfplay", "--games", "300", "--nodes", "50", "--out", pile)
	if out, err := play.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	games := []byte(readText(t, pile))
	rated := regexp.MustCompile(`\[White ".*"\]`).ReplaceAll(games, []byte("[White \"NAME\"]\n[WhiteElo \"1400\"]\n[BlackElo \"1600\"]"))

	for _, w := range walkThroughs {
		t.Run(filepath.Base(w.page), func(t *testing.T) {
			dir := t.TempDir()
			fixture.Check(t, os.WriteFile(filepath.Join(dir, "games.pgn"), games, 0o666))
			fixture.Check(t, os.WriteFile(filepath.Join(dir, "games.pgn.zst"), sample.PGN, 0o666))
			for _, name := range []string{"lichess.pgn", "mine.pgn"} {
				fixture.Check(t, os.WriteFile(filepath.Join(dir, name), rated, 0o666))
			}
			var printed strings.Builder
			for _, line := range w.commands(t) {
				words := strings.Fields(line)
				words = append(words, strings.Fields(w.shrink[words[1]])...)
				command := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), words[1:]...)
				command.Dir = dir
				out, err := command.CombinedOutput()
				if err != nil {
					t.Fatalf("%s: %v\n%s", line, err, out)
				}
				t.Logf("%s: %v of CPU time", line, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
				printed.Write(out)
			}
			for _, want := range w.prints {
				if !strings.Contains(printed.String(), want) {
					t.Errorf("no command printed %q:\n%s", want, &printed)
				}
			}
			for name, want := range w.makes {
				if !strings.Contains(readText(t, filepath.Join(dir, name)), want) {
					t.Errorf("%s lacks %q", name, want)
				}
			}
		})
	}
}

func TestTheREADMELeadsToEveryPage(t *testing.T) {
	readme := readText(t, testenv.Root("README.md"))
	pages, _ := filepath.Glob(testenv.Root("docs", "*.md"))
	for _, page := range pages {
		if name := "docs/" + filepath.Base(page); !strings.Contains(readme, "]("+name) {
			t.Errorf("README.md has no link to %s", name)
		}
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
