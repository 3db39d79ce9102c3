// Package jobtest has what the tests of mining and labelling share.
package jobtest

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/pgn"
)

// RandomGames writes games of random moves, which are full of missed wins.
func RandomGames(t *testing.T, start board.Position, games, length int) string {
	var text []byte
	random := rand.New(rand.NewPCG(1, 2))
	for range games {
		g, p := pgn.Game{Start: start, Result: board.WhiteWins}, start
		g.SetTag("White", `Player "A"`)
		for len(g.Moves) < length && p.HasLegalMove() {
			legal := p.LegalMoves(nil)
			g.Moves = append(g.Moves, legal[random.IntN(len(legal))])
			p.Play(g.Moves[len(g.Moves)-1])
		}
		text = g.AppendPGN(text, nil)
	}
	path := filepath.Join(t.TempDir(), "games.pgn")
	Write(t, path, text)
	return path
}

// Write writes a file.
func Write(t *testing.T, path string, text []byte) {
	t.Helper()
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
}

// Contents returns the files in a folder and below it.
func Contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[filepath.ToSlash(path[len(dir)+1:])] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// ExpectSameFiles compares two folders byte for byte.
func ExpectSameFiles(t *testing.T, gotDir, wantDir string) {
	t.Helper()
	got, want := Contents(t, gotDir), Contents(t, wantDir)
	for name, text := range got {
		if wanted, ok := want[name]; !ok || text != wanted {
			t.Errorf("%s differs, or should not be there", name)
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d files, want %d", len(got), len(want))
	}
}

// BuildDataset builds a small dataset with a FEN column. change may be nil.
func BuildDataset(t *testing.T, games string, change func(*build.Options)) string {
	t.Helper()
	dir, options := filepath.Join(t.TempDir(), "shards"), build.Defaults()
	options.FEN, options.ChunkSize, options.Val, options.Test = true, 100, 0.3, 0.3
	if change != nil {
		change(&options)
	}
	if _, err := build.Run(t.Context(), dir, []string{games}, options); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Batches returns a dataset with all of its rows.
func Batches(t *testing.T, dir string) (*dataset.Dataset, map[dataset.Split][]*dataset.Batch) {
	t.Helper()
	data, err := dataset.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	all := map[dataset.Split][]*dataset.Batch{}
	for _, split := range []dataset.Split{dataset.Train, dataset.Val, dataset.Test} {
		chunks, err := data.Chunks(split)
		for _, chunk := range chunks {
			batch := new(dataset.Batch)
			err = errors.Join(err, data.Read(chunk, dataset.AllColumns, batch))
			all[split] = append(all[split], batch)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return data, all
}

// Stored returns a mover's score and move as a dataset holds them.
func Stored(p *board.Position, score board.Score, move board.Move, flip bool) (board.Score, int16) {
	if !flip && p.Turn() == board.Black {
		score = -score
	}
	return score, encode.MoveIndex(move, p.Chess960(), flip && p.Turn() == board.Black)
}

// OpenWork opens a planned job.
func OpenWork(t *testing.T, dir string) (*stage.Work, stage.Job) {
	t.Helper()
	work, err := stage.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	job, err := work.Job()
	if err != nil {
		t.Fatal(err)
	}
	return work, job
}

// RunStages runs each phase's tasks backwards, each as if in a new process, and
// commits twice, as after a kill just before the end. It returns the tasks run.
func RunStages(t *testing.T, dir string) (tasks int) {
	t.Helper()
	work, job := OpenWork(t, dir)
	for {
		phases, err := work.Status(job)
		if err != nil {
			t.Fatal(err)
		}
		last := phases[len(phases)-1]
		if len(last.Pending) == 0 {
			break
		}
		for _, task := range slices.Backward(last.Pending) {
			work, job := OpenWork(t, dir)
			if err := work.RunTask(t.Context(), job, last.Name, task, stage.Resources{Threads: 1 + task%2}, nil); err != nil {
				t.Fatal(err)
			}
			tasks++
		}
	}
	if _, err := job.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := work.Commit(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	return tasks
}

// Position parses a FEN.
func Position(t *testing.T, fen string) *board.Position {
	t.Helper()
	p, err := board.ParseFEN(fen)
	if err != nil {
		t.Fatal(err)
	}
	return &p
}
