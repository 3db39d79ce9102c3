package mine

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/engine/internal/jobtest"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/encode"
)

func TestMinedRowsMatchTheFindsAndTheirGames(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 12, 60)
	for _, flip := range []bool{false, true} {
		o := newJob(t, games, builtIn)
		o.Dataset = jobtest.BuildDataset(t, games, func(b *build.Options) {
			b.Flip, b.History = flip, 2
			if flip {
				b.Layout, b.FileFormat = dataset.Packed, "parquet"
			}
		})
		finds := map[string]*Find{}
		o.Kept = func(f *Find) { finds[f.Position.FEN()] = f }
		summary := mustRun(t, o)

		data, all := jobtest.Batches(t, o.Dataset)
		var mined int64
		for split, batches := range all {
			ordinary := map[string][]encode.Planes{}
			for _, b := range batches {
				for i := range b.Len {
					key, history := fmt.Sprint(b.GameID[i], b.FEN[i]), b.History[2*i:2*i+2]
					if b.Source[i] != dataset.SourceMined {
						ordinary[key] = history
						continue
					}
					mined++
					f := finds[b.FEN[i]]
					eval, best := jobtest.Stored(&f.Position, f.Best, f.PV[0], flip)
					if b.Eval[i] != eval || b.Best[i] != best || b.EvalSource[i] != 1 || !reflect.DeepEqual(history, ordinary[key]) {
						t.Errorf("flip %t, %s, %s: eval %d, best %d", flip, split, b.FEN[i], b.Eval[i], b.Best[i])
					}
				}
			}
		}
		if mined == 0 || mined != summary.Kept || mined != summary.Rows || data.Labellers[0].Limits["nodes"] != 1000 {
			t.Errorf("%d mined rows by %+v; %+v", mined, data.Labellers, summary)
		}

		before := jobtest.Contents(t, o.Dataset)
		if again := mustRun(t, o); again.Rows != 0 || !maps.Equal(before, jobtest.Contents(t, o.Dataset)) {
			t.Errorf("mining again added %d rows or changed a file", again.Rows)
		}
		o.KeepAll = true
		if more := mustRun(t, o); more.Rows != more.Engine.Searches-mined {
			t.Errorf("keeping all: %+v", more)
		}
	}
}

func TestResumedMiningGivesTheSameDataset(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 30, 60)
	whole, broken := newJob(t, games, builtIn), newJob(t, games, builtIn)
	whole.Dataset, broken.Dataset = filepath.Join(whole.WorkDir, "new"), filepath.Join(broken.WorkDir, "new")
	whole.KeepAll, broken.KeepAll = true, true
	mustRun(t, whole)
	interrupt(t, broken, 100)
	if _, err := os.Stat(broken.Dataset); err == nil {
		t.Error("the dataset exists before the end")
	}
	mustRun(t, broken)
	jobtest.ExpectSameFiles(t, broken.WorkDir, whole.WorkDir)
}

func TestDatasetThatRefusesIsFoundBeforeAnySearch(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 2, 40)
	o := newJob(t, games, "no-such-engine")
	o.Dataset = jobtest.BuildDataset(t, games, func(b *build.Options) { b.Dedupe = true })
	if _, err := Mine(t.Context(), o); err == nil || !strings.Contains(err.Error(), "dedupe") {
		t.Errorf("got %v", err)
	}
}
