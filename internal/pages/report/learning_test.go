package report

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/audit"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/train"
	"github.com/chessmill/chessmill/train/compare"
	"github.com/chessmill/chessmill/train/evaluate"
)

func wantOnPage(t *testing.T, page *Page, texts ...string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	fixture.Check(t, page.Save(path))
	document := testenv.Browse(t, path)
	for _, text := range texts {
		if !strings.Contains(document, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestPagesOfADatasetAndItsNetwork(t *testing.T) {
	games := fixture.Games(t, 0, 150)
	for _, game := range games {
		game.SetTag("White", testenv.Markup)
	}
	dir := fixture.Dataset(t, games)
	config := train.DefaultConfig()
	config.Datasets, config.Layers, config.Epochs, config.BatchSize = []string{dir}, []int{16}, 8, 100
	config.EvalWeight, config.WeightDecay, config.LearningRate = 0, 0, 0.003
	status, err := train.Run(t.Context(), t.TempDir(), config)
	fixture.Check(t, err)

	t.Run("training", func(t *testing.T) {
		status.Config.Datasets = []string{testenv.Markup}
		wantOnPage(t, Training(status), testenv.Markup, "The network has not learnt enough.", "best.safetensors", "chessmill run", "overfits", "fails to beat material", "8 of 8 epochs", "predicted score", "(best)")
	})
	t.Run("evaluation", func(t *testing.T) {
		net, err := model.Load(status.BestPath())
		fixture.Check(t, err)
		e, err := evaluate.Network(t.Context(), net, dir, evaluate.Options{EvalWeight: 0.75, Worst: 4})
		fixture.Check(t, err)
		wantOnPage(t, Evaluation("Errors", "the network", status.BestPath(), e), "has not learnt", "chessmill run", testenv.Markup+" – ", "evals, endgame", e.Worst[3].FEN)
	})
	t.Run("comparison", func(t *testing.T) {
		c, err := compare.Run(t.Context(), slices.Repeat([]string{status.Dir, status.BestPath()}, 3),
			compare.Options{Dataset: dir, Split: dataset.Train, Rows: 500, Curves: 1, Progress: func(string, int64, int64) {}})
		fixture.Check(t, err)
		c.Models[0].Name, c.Models[1].Name, c.Settings = testenv.Markup, "<b id=injected>", [][]string{{"init", "from " + testenv.Markup, "", "0.00123", "768-256-32-1", "runs/001/best.safetensors", "1,000,000"}}
		wantOnPage(t, Comparison(c), "1. "+testenv.Markup, "from "+testenv.Markup, "are among the training rows", "Against evals", "millions of samples")
	})
	t.Run("puzzles", func(t *testing.T) {
		counts := evaluate.PuzzleCounts{Puzzles: 1000, FirstMove: 400, Solved: 125, FirstMoveShare: 0.4, SolvedShare: 0.125}
		result := &evaluate.PuzzleResult{PuzzleCounts: counts, Bands: []evaluate.RatingBand{{From: 800, To: 1199, PuzzleCounts: counts}}}
		wantOnPage(t, Puzzles(testenv.Markup, result), testenv.Markup, "800-1199", "12.5%")
	})
	t.Run("audit", func(t *testing.T) {
		r, err := audit.Run(t.Context(), fixture.Rewrite(t, dir, func(_ dataset.Shard, _ int, rows *dataset.Batch) { rows.Board[9][5] = 0 }), audit.Options{})
		fixture.Check(t, err)
		wantOnPage(t, Audit(r), testenv.Markup+" – ", "Positions (failure)", "train row 9", "inspect --split train --row 9", "Openings", "150 rows")
	})
}
