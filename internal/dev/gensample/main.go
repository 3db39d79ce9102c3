// Generate plays the games of the built-in sample and writes them to standard
// output. One version of Stockfish always gives the same games.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/chessmill/chessmill/engine/searcher"

	"github.com/corentings/chess/v2/opening"
	"github.com/klauspost/compress/zstd"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
)

const (
	gameCount   = 3000
	judgeNodes  = 1500 // for each %eval
	longestGame = 220  // half-moves, after which a game is adjudicated
)

// A player makes the judge's move, except for two shares of its moves.
type player struct {
	name   string
	hasty  float64 // chosen by a search of depth 1
	random float64
}

var players = []player{
	{"Stockfish, level 1", 0.8, 0.12},
	{"Stockfish, level 2", 0.6, 0.06},
	{"Stockfish, level 3", 0.4, 0.03},
	{"Stockfish, level 4", 0.2, 0.01},
	{"Stockfish, level 5", 0, 0},
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	openings := opening.NewBookECO().Possible(nil)
	slices.SortFunc(openings, func(a, b *opening.Opening) int { return strings.Compare(a.PGN(), b.PGN()) })
	config := uci.Config{Program: "stockfish", Options: []uci.Option{{Name: "Hash", Value: "1"}}}
	pool, err := searcher.StartPool(ctx, searcher.Config{Config: config}, runtime.GOMAXPROCS(0))
	if err != nil {
		return err
	}
	defer pool.Close()

	games := make([][]byte, gameCount)
	var taken atomic.Int64
	var group errgroup.Group
	for _, engine := range pool {
		group.Go(func() (err error) {
			for round := taken.Add(1); round <= gameCount && err == nil; round = taken.Add(1) {
				games[round-1], err = newGame(engine, round, openings).play(ctx)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(encoder.EncodeAll(slices.Concat(games...), nil))
	return err
}

type game struct {
	engine   searcher.Searcher
	round    int64
	random   *rand.Rand
	opening  *opening.Opening
	sides    [2]player
	hopeless board.Score // the score at which a player resigns

	position board.Position
	moves    []board.Move
	seen     map[uint64]int
}

func newGame(engine searcher.Searcher, round int64, openings []*opening.Opening) *game {
	random := rand.New(rand.NewPCG(uint64(round), 0))
	return &game{
		engine: engine, round: round, random: random,
		opening: openings[random.IntN(len(openings))],
		sides:   [2]player{players[random.IntN(len(players))], players[random.IntN(len(players))]},
		// Most games are resigned, so that won endings do not swamp the rest.
		hopeless: []board.Score{1000, 1000, 1000, board.Mate}[random.IntN(4)],
		position: board.Start(), seen: map[uint64]int{},
	}
}

// play returns the game as PGN.
func (g *game) play(ctx context.Context) ([]byte, error) {
	var movetext strings.Builder
	result := board.NoResult
	for ; result == board.NoResult; result = g.position.Outcome() {
		judged, err := g.search(ctx, uci.Limits{Nodes: judgeNodes})
		if err != nil {
			return nil, err
		}
		score := judged.Score.For(g.position.Turn())
		if len(g.moves) > 0 {
			fmt.Fprintf(&movetext, "{[%%eval %s]} ", score)
		}
		result = g.adjudicate(score)
		if result != board.NoResult {
			break
		}
		move, err := g.choose(ctx, judged.Best)
		if err != nil {
			return nil, err
		}
		if g.position.Turn() == board.White {
			fmt.Fprintf(&movetext, "%d. ", g.position.MoveNumber())
		}
		movetext.WriteString(g.position.SAN(move) + " ")
		g.position.Play(move)
		g.moves = append(g.moves, move)
	}
	const layout = "[Event \"chessmill sample: engine games\"]\n[Round \"%d\"]\n[White %q]\n[Black %q]\n[Result %q]\n[ECO %q]\n\n%s%s\n\n"
	return fmt.Appendf(nil, layout, g.round, g.sides[0].name, g.sides[1].name, result, g.opening.Code(), &movetext, result), nil
}

func (g *game) search(ctx context.Context, limits uci.Limits) (uci.Result, error) {
	return g.engine.Search(ctx, uci.Request{Start: board.Start(), Moves: g.moves, Limits: limits, NewGame: len(g.moves) == 0})
}

func (g *game) choose(ctx context.Context, best board.Move) (board.Move, error) {
	book, side := strings.Fields(g.opening.PGN()), g.sides[g.position.Turn()]
	switch luck := g.random.Float64(); {
	case len(g.moves) < len(book):
		return g.position.ParseSAN([]byte(book[len(g.moves)]))
	case luck < side.random:
		legal := g.position.LegalMoves(nil)
		slices.Sort(legal)
		return legal[g.random.IntN(len(legal))], nil
	case luck < side.random+side.hasty:
		hasty, err := g.search(ctx, uci.Limits{Depth: 1})
		return hasty.Best, err
	}
	return best, nil
}

// adjudicate ends a game that is drawn by rule, hopeless or too long, given the score for White.
func (g *game) adjudicate(score board.Score) board.Result {
	margin, otherwise := g.hopeless, board.NoResult
	if len(g.moves) == longestGame {
		margin, otherwise = 300, board.Draw
	}
	g.seen[g.position.Hash()]++
	switch {
	case g.seen[g.position.Hash()] == 3 || g.position.HalfmoveClock() >= 100:
		return board.Draw
	case score >= margin:
		return board.WhiteWins
	case score <= -margin:
		return board.BlackWins
	}
	return otherwise
}
