// Package audit checks whether a dataset can be trusted: its files, its
// positions, its labels, its splits and its shuffle.
//
// Every row is read once. What has to be compared across rows goes through an
// external sort, so all counts are exact and memory is bounded.
package audit

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/extsort"
	"github.com/chessmill/chessmill/internal/sys/input"
)

// Options set the resources of an audit. The zero value works, and none changes the report.
type Options struct {
	Threads  int    // 0 means every core
	Memory   int64  // bytes for sorting; 0 means 1 GiB
	TempDir  string // for what does not fit; "" is the system's place for temporary files
	Progress func(stage string, done, total int64)
}

// splits are numbered by their place here.
var splits = []dataset.Split{dataset.Train, dataset.Val, dataset.Test, dataset.Games}

const trainSplit, testSplit, gamesSplit = 0, 2, 3

type auditor struct {
	Report
	Options
	data                                              *dataset.Dataset
	positionSort, gameSort, neighbourSort, playerSort *extsort.Sorter
}

// A task is a chunk and its place.
type task struct {
	dataset.Chunk
	split, generation int
	firstRow          int64 // in the split
}

// Run audits the dataset in dir. What is wrong with the dataset is in the
// report; an error means that the audit could not be made.
func Run(ctx context.Context, dir string, options Options) (*Report, error) {
	data, err := dataset.OpenContext(ctx, dir)
	if err != nil {
		return nil, err
	}
	options.Threads, options.Memory = cmp.Or(max(options.Threads, 0), runtime.GOMAXPROCS(0)), cmp.Or(options.Memory, 1<<30)
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
	}
	sorter := func(tenths int64) *extsort.Sorter {
		return extsort.New(extsort.Options{Memory: options.Memory / 10 * tenths, Threads: options.Threads, Dir: options.TempDir})
	}
	a := &auditor{
		Report:  Report{Dataset: data.Dir, Passed: true, DamagedShards: []string{}},
		Options: options, data: data,
		positionSort: sorter(5), gameSort: sorter(2), neighbourSort: sorter(2), playerSort: sorter(1),
	}
	defer a.playerSort.Close()
	defer a.positionSort.Close()
	defer a.gameSort.Close()
	defer a.neighbourSort.Close()
	if err := a.run(ctx); err != nil {
		return nil, err
	}
	return &a.Report, nil
}

func (a *auditor) run(ctx context.Context) error {
	tasks, err := a.checkFiles(ctx)
	if err != nil {
		return err
	}
	rows, err := a.scan(ctx, tasks)
	if err != nil {
		return err
	}
	games, err := a.countGames(ctx)
	if err != nil {
		return err
	}
	if err := a.countPositions(ctx); err != nil {
		return err
	}
	if err := a.countNeighbours(ctx); err != nil {
		return err
	}
	if err := a.countPlayers(ctx); err != nil {
		return err
	}
	a.Rows = map[dataset.Split]int64{dataset.Train: rows.count[0], dataset.Val: rows.count[1], dataset.Test: rows.count[2]}
	a.Histograms = rows.histograms.labelled()
	a.Samples, a.Faulty = a.trace(rows.samples), a.trace(rows.faulty)

	a.judgeFiles(games)
	a.judgePositions(rows)
	a.judgeLabels(rows, games)
	a.judgeRepeats()
	a.judgePlayers()
	a.judgeShuffle(rows, games)
	return nil
}

// checkFiles verifies every shard, and lists the chunks of those that are whole.
func (a *auditor) checkFiles(ctx context.Context) ([]task, error) {
	shards := a.data.Shards
	chunks, faults := make([][]dataset.Chunk, len(shards)), make([]error, len(shards))
	var done atomic.Int64
	var group errgroup.Group
	group.SetLimit(a.Threads)
	for i := range shards {
		group.Go(func() error {
			faults[i] = a.data.Verify(ctx, i)
			if faults[i] == nil {
				chunks[i], faults[i] = a.data.ShardChunks(i)
			}
			a.Progress("checking (shards)", done.Add(1), int64(len(shards)))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	var tasks []task
	rows := map[dataset.Split]int64{}
	for i, shard := range shards {
		if faults[i] != nil {
			a.noteDamage(i, faults[i])
		}
		split, row := slices.Index(splits, shard.Split), rows[shard.Split]
		for _, chunk := range chunks[i] {
			if split >= 0 {
				tasks = append(tasks, task{chunk, split, shard.Generation, row})
			}
			row += int64(chunk.Rows)
		}
		rows[shard.Split] += shard.Rows
	}
	return tasks, nil
}

func (a *auditor) noteDamage(shard int, err error) {
	if name := a.data.Shards[shard].Path; !slices.Contains(a.DamagedShards, name) {
		a.DamagedShards = append(a.DamagedShards, name)
		// The report may be published, so it names the shard within the dataset.
		a.find("files", Failure, "%s", strings.ReplaceAll(err.Error(), input.Join(a.data.Dir, name), name))
	}
}

// scan has each thread tally chunks until none is left, and adds up the tallies.
func (a *auditor) scan(ctx context.Context, tasks []task) (*tally, error) {
	var total int64
	for _, t := range tasks {
		total += int64(t.Rows)
	}
	scanners, faults := make([]*scanner, a.Threads), make([]error, len(tasks))
	var next, done atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for i := range scanners {
		s := &scanner{data: a.data, tally: newTally(), positions: a.positionSort.NewWriter(ctx), games: a.gameSort.NewWriter(ctx)}
		s.neighbours, s.players = a.neighbourSort.NewWriter(ctx), a.playerSort.NewWriter(ctx)
		scanners[i] = s
		group.Go(func() error {
			for ctx.Err() == nil {
				k := next.Add(1) - 1
				if k >= int64(len(tasks)) {
					break
				}
				faults[k] = s.scan(tasks[k])
				if faults[k] != nil && !errors.Is(faults[k], dataset.ErrDamaged) {
					return faults[k]
				}
				a.Progress("reading (rows)", done.Add(int64(tasks[k].Rows)), total)
			}
			return cmp.Or(ctx.Err(), s.positions.Flush(), s.games.Flush(), s.neighbours.Flush(), s.players.Flush())
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for k, err := range faults {
		if err != nil {
			a.noteDamage(tasks[k].Shard, err)
		}
	}
	for _, s := range scanners[1:] {
		scanners[0].merge(s.tally)
	}
	return scanners[0].tally, nil
}

// trace adds to examples where they come from, if the games table can tell.
func (a *auditor) trace(examples []Example) []Example {
	for i := range examples {
		e := &examples[i]
		if game, err := a.data.Game(e.gameID); err == nil {
			e.White, e.Black, e.File, e.Line = game.Tag("White"), game.Tag("Black"), input.Stored(game.File), game.Line
		}
	}
	return append([]Example{}, examples...)
}

func (a *auditor) judgeFiles(games *gameCounts) {
	// A damaged games shard explains missing games.
	if games.missing > 0 && len(a.DamagedShards) == 0 {
		a.find("files", Failure, "%d games have rows but are not in the games table; build the dataset again", games.missing)
	}
	if strays := a.strayFiles(); len(strays) > 0 {
		a.find("files", Warning, "the manifest does not list %s (%d such files): chessmill passes them over, but a reader that globs the folders does not",
			strays[0], len(strays))
	}
	a.otherwise("files", "all %d shards match their checksums", len(a.data.Shards))
}

func (a *auditor) strayFiles() []string {
	listed := map[string]bool{}
	for _, shard := range a.data.Shards {
		listed[shard.Path] = true
	}
	var strays []string
	for _, split := range splits {
		entries, _ := os.ReadDir(filepath.Join(a.data.Dir, string(split)))
		for _, entry := range entries {
			if name := path.Join(string(split), entry.Name()); !listed[name] && entry.Name()[0] != '.' {
				strays = append(strays, name)
			}
		}
	}
	return strays
}
