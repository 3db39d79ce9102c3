package loop

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/train"
)

func smallRun() Options {
	o := Defaults()
	o.Rounds, o.Games = 2, 5
	o.Build.Filters.MaxGames, o.Build.Val, o.Build.Test = 20, 0.2, 0.2
	o.Train.Layers, o.Train.Epochs = []int{8}, 2
	o.Mine = DefaultMining(&o.Build)
	o.Mine.Engines.Limits.Nodes = 100
	return o
}

// outcome returns a finished run's figures and the hashes of its files, but for those with times in them.
func outcome(t *testing.T, r *Result, finds []string) map[string]string {
	all := map[string]string{"finds": strings.Join(finds, "\n")}
	for i, round := range r.Rounds {
		test, err := json.Marshal(round.Test)
		fixture.Check(t, err)
		all[fmt.Sprint("round ", i)] = fmt.Sprint(round.Mined.Rows, round.Mined.Kept, round.Training.Best().ValLoss, round.Training.Calibration,
			string(test), round.Test.Target.NetworkByGame)
	}
	fixture.Check(t, filepath.WalkDir(runsFolder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() != "metrics.jsonl" {
			all[path] = fmt.Sprint(stage.Digest(path))
		}
		return err
	}))
	return all
}

func TestARunResumesAtEveryStep(t *testing.T) {
	t.Chdir(t.TempDir())
	// attempt is interrupted at the first event that is not among those seen.
	attempt := func(seen map[string]bool) (*Result, []string, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		event := func(name ...any) {
			if key := fmt.Sprint(name...); seen != nil && !seen[key] && ctx.Err() == nil {
				seen[key] = true
				cancel()
			}
		}
		var finds []string
		o := smallRun()
		o.Note = func(text string) { event(text) }
		o.OnBuilt = func(*build.Summary) { event("built") }
		o.OnMined = func(s mine.Summary) { event("mined", s.Games.Read) }
		o.OnRound = func(r *Result) error { event("round", len(r.Rounds)); return ctx.Err() }
		o.Train.OnStatus = func(s *train.Status) error { event(s.Dir, len(s.Epochs)); return nil }
		o.Mine.Kept = func(f *mine.Find) { finds = append(finds, fmt.Sprint(f.Position.FEN(), f.Line(), f.Game.Tags)) }
		r, err := Run(ctx, o)
		return r, finds, err
	}
	r, finds, err := attempt(nil)
	fixture.Check(t, err)
	want := outcome(t, r, finds)
	if len(finds) == 0 {
		t.Fatal("nothing was mined")
	}

	for _, killed := range []bool{false, true} {
		fixture.Check(t, os.RemoveAll(runsFolder))
		seen := map[string]bool{}
		r, finds, err = attempt(seen)
		for errors.Is(err, context.Canceled) {
			if killed {
				forgetLastResult(t, seen)
			}
			r, finds, err = attempt(seen)
		}
		fixture.Check(t, err)
		if got := outcome(t, r, finds); !maps.Equal(got, want) || len(seen) < 15 {
			t.Errorf("killed %t: after %d interruptions:\n%v\nwant:\n%v", killed, len(seen), got, want)
		}
	}
}

// forgetLastResult is a kill just before a finished build, labelling or mining is noted, once for each.
func forgetLastResult(t *testing.T, seen map[string]bool) {
	paths, _ := filepath.Glob("runs/001/run-*.resume/steps/*.journal")
	content, err := os.ReadFile(paths[0])
	fixture.Check(t, err)
	lines := slices.Collect(bytes.Lines(content))
	last, key := string(lines[len(lines)-1]), fmt.Sprint("line ", len(lines))
	if !seen[key] && regexp.MustCompile(`^{"(Built|Labelled|Mined)"`).MatchString(last) {
		seen[key] = true
		fixture.Check(t, os.Truncate(paths[0], int64(len(content)-len(last))))
	}
}

func TestSelfplayPlaysAgainWhatAnotherVersionBegan(t *testing.T) {
	o := SelfplayDefaults()
	o.Dir, o.Generations, o.Games, o.Nodes, o.Workers, o.Train.EpochSize = t.TempDir(), 1, 20, 5, 1, 2000
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Progress = func(_ string, done, _ int64) {
		if done > 0 {
			cancel()
		}
	}
	_, err := Selfplay(ctx, o)
	begun := stage.ResumeDirs(Folder(o.Dir).rows(1) + ".selfplay")
	if !errors.Is(err, context.Canceled) || len(begun) != 1 {
		t.Fatalf("error %v, folders %v", err, begun)
	}
	fixture.Check(t, os.RemoveAll(begun[0]))
	_, err = stage.Plan(begun[0], kind, nil, "other settings")
	fixture.Check(t, err)

	h, err := Selfplay(t.Context(), o)
	fixture.Check(t, err)
	if got := h.Generations[0].Games; got != 20 {
		t.Errorf("%d games, want 20", got)
	}
}

func TestPositionRecordsAreNotGames(t *testing.T) {
	t.Chdir(t.TempDir())
	games := bytes.SplitAfterN(sample.PGN, []byte("\n[Event "), 6)
	fixture.Check(t, os.WriteFile("games.pgn", bytes.TrimSuffix(bytes.Join(games[:5], nil), []byte("[Event ")), 0o666))
	records := "fen,eval\n"
	for i := range 30 {
		records += fmt.Sprintf("4k3/8/8/8/8/8/8/Q3K3 w - - 0 %d,%d\n", i+1, 900+i)
	}
	fixture.Check(t, os.WriteFile("positions.csv", []byte(records), 0o666))
	o := smallRun()
	o.Inputs, o.Build.Filters.MaxGames, o.Mine.Filters.MaxGames = []string{"games.pgn", "positions.csv"}, 0, 0
	r, err := Run(t.Context(), o)
	fixture.Check(t, err)
	if got := r.Rounds[2].Mined.Games.Kept; got != 5 {
		t.Errorf("round 2 mined %d games, want the 5 again", got)
	}
}
