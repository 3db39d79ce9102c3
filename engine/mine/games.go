package mine

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/pgn"
)

// game is a game of the input.
type game struct {
	pgn.Game
	File string
	// Number counts the games that passed the filters, from 1.
	Number int64
	// Chain is a hash of this game and all before it, by which a resumed job
	// knows that its input has not changed.
	Chain uint64

	replayed []board.Position
}

// positions returns the position after each number of half-moves. The first
// call must come before goroutines share the game.
func (g *game) positions() []board.Position {
	if g.replayed == nil {
		g.replayed = make([]board.Position, 0, len(g.Moves)+1)
		for _, p := range g.Positions() {
			g.replayed = append(g.replayed, *p)
		}
	}
	return g.replayed
}

// gameJSON stands in for a game in JSON, with its start position as FEN.
type gameJSON struct {
	*plainGame
	Start    string
	Chess960 bool `json:",omitempty"`
}

type plainGame game

func (g *game) MarshalJSON() ([]byte, error) {
	return json.Marshal(gameJSON{(*plainGame)(g), g.Start.FEN(), g.Start.Chess960()})
}

func (g *game) UnmarshalJSON(text []byte) (err error) {
	stored := gameJSON{plainGame: (*plainGame)(g)}
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	parse := board.ParseFEN
	if stored.Chess960 {
		parse = board.ParseFEN960
	}
	g.Start, err = parse(stored.Start)
	return err
}

// hash covers all of the game that a record can show.
func (g *game) hash(seed uint64) uint64 {
	text := g.Start.AppendFEN(nil)
	for _, tag := range g.Tags {
		text = append(append(append(append(text, 0), tag.Name...), 0), tag.Value...)
	}
	for _, move := range g.Moves {
		text = binary.LittleEndian.AppendUint16(text, uint16(move))
	}
	return xxh3.HashSeed(text, seed)
}

// firstExamined returns how many half-moves lead to the earliest position of
// the walk: the one whose move reaches the given move number.
func (g *game) firstExamined(startMove int) int {
	return min(max(0, 2*(min(startMove, 1<<20)-1)-1-g.Start.Ply()), len(g.Moves))
}

// examined returns the number of positions in the walk.
func (g *game) examined(startMove int) int64 { return int64(len(g.Moves) - g.firstExamined(startMove)) }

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
			r.sources, r.names = append(r.sources, source), append(r.names, source.Name())
		case source.Member != "" || !slices.Contains(input.RedactAll(o.Inputs), source.Path): // merely met in a folder or an archive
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
	options := feed.Options{Threads: 1, Filter: r.filter, Scores: formats.Options(r.options.Reading), Fault: fault}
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
