package mine

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// gameSource hands games to take, in order.
type gameSource func(ctx context.Context, take func(*game) error) error

// reader reads the inputs of a job.
type reader struct {
	options *Options
	filter  *filter.Filter
	sources []input.Source
	names   []string // of the sources
	counts  dataset.Counts
}

func newReader(ctx context.Context, o *Options, f *filter.Filter) (*reader, error) {
	if err := feed.Validate(formats.Options(o.Reading)); err != nil {
		return nil, err
	}
	sources, err := feed.NewFinder(formats.Options(o.Reading), o.Stdin, nil).WithContext(ctx).List(o.Inputs)
	if err != nil {
		return nil, err
	}
	r := &reader{options: o, filter: f}
	for _, source := range sources {
		holdsGames := source.Holds != formats.Positions && source.Holds != formats.Dataset
		switch {
		case holdsGames && !isOutput(source.Path, o.Files):
			r.sources, r.names = append(r.sources, source), append(r.names, source.StoredName())
		case source.Member != "" || !slices.Contains(input.RedactAll(o.Inputs), source.Path): // skipped, as it was found in a folder or an archive and not named
		case holdsGames:
			return nil, fmt.Errorf("%s is both read and appended to: rename it, or work in another folder", source.Path)
		default:
			return nil, fmt.Errorf("%s holds positions, and only games can be mined: use build-dataset and label for it", source.Path)
		}
	}
	if len(r.sources) == 0 {
		return nil, fmt.Errorf("there are no games in %s: name PGN files, or folders of them", strings.Join(input.RedactAll(o.Inputs), ", "))
	}
	return r, nil
}

func isOutput(path string, files Files) bool {
	info, err := os.Stat(path)
	names := files.list()
	return err == nil && slices.ContainsFunc(names[:], func(name string) bool {
		output, err := os.Stat(name)
		return err == nil && os.SameFile(info, output)
	})
}

// each is the gameSource of the inputs. It leaves their counts in r.
func (r *reader) each(ctx context.Context, take func(*game) error) error {
	return r.read(ctx, r.options.Fault, take)
}

func (r *reader) read(ctx context.Context, fault func(*pgn.Fault) error, take func(*game) error) error {
	var number int64
	skipped := map[string]int64{}
	var chain uint64
	options := feed.Options{Threads: 1, NoLabels: true, Filter: r.filter, Scores: formats.Options(r.options.Reading), Fault: fault}
	summary, err := feed.Games(ctx, feed.Whole(r.sources), options, func(piece int, read *pgn.Game) error {
		if skipped["earlier"] < r.options.SkipGames {
			skipped["earlier"]++
			return nil
		}
		if r.options.SkipDraws && read.Result == board.Draw {
			skipped["draw"]++
			return nil
		}
		number++
		g := &game{Game: *read, File: r.names[piece], Number: number}
		chain = g.hash(chain)
		g.Chain = chain
		return take(g)
	})
	if err != nil {
		return err
	}
	maps.Copy(skipped, summary.Skipped)
	r.counts = dataset.Counts{Read: summary.Read, Kept: number, Skipped: skipped}
	return nil
}

// countPositions reads the input once for the length of the progress bar. It
// returns 0 if the input is a pipe or a URL, or so long that this would hold the job up.
func (r *reader) countPositions(ctx context.Context) (n int64, err error) {
	const maxBytes = 128 << 20
	remote := slices.ContainsFunc(r.sources, func(s input.Source) bool { return s.Remote != nil })
	if size := input.TotalSize(r.sources); remote || size == 0 || size > maxBytes && r.options.Filters.MaxGames == 0 {
		return 0, nil
	}
	err = r.read(ctx, nil, func(g *game) error {
		n += g.examined(r.options.Rules.StartMove)
		return nil
	})
	return n, err
}
