package server

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
)

// startSearch acts on "go".
func (s *server) startSearch(words []string) {
	l, ignored := parseLimits(words, &s.position)
	if len(ignored) > 0 {
		s.out.note("go: ignored %.80q", strings.Join(ignored, " "))
	}
	g := &goCommand{out: s.out, position: s.position, chess960: s.kingTakesRook()}
	if l.has("perft") {
		s.jobs.add(func(ctx context.Context, _ <-chan struct{}) { g.perft(ctx, int(l.positive("perft"))) }, false, false)
		return
	}
	g.request = s.request(l)
	if m := s.BookMove(&g.request); m != board.NoMove && !l.infinite && !l.ponder {
		s.jobs.add(func(context.Context, <-chan struct{}) { g.answer([]search.Line{{Moves: []board.Move{m}}}) }, false, false)
		return
	}
	if err := s.CheckElo(); err != nil {
		s.out.note("UCI_Elo is ignored: %v", err)
	}
	g.engine, g.infinite = s.Ready(), l.infinite
	g.newGame, s.newGame = s.newGame, false
	s.jobs.add(g.search, l.infinite || unlimited(&g.request), l.ponder)
}

// A goCommand is the work of one "go". It shares nothing with the command loop but the output.
type goCommand struct {
	out      *output
	position board.Position
	chess960 bool

	engine            Thinker
	request           search.Request
	newGame, infinite bool
}

func (g *goCommand) search(ctx context.Context, ponder <-chan struct{}) {
	if g.newGame {
		g.engine.Clear()
	}
	g.request.Ponder, g.request.Report = ponder, g.report
	result := g.engine.Search(ctx, g.request)
	if len(result.Lines) == 0 {
		g.out.hold("info depth 0 score " + scoreText(FinalScore(&g.request)) + "\n")
	}
	// UCI forbids an infinite or pondering search to answer before "stop" or "ponderhit".
	if g.infinite || ponder != nil {
		g.out.send("")
		if g.infinite {
			ponder = nil
		}
		select {
		case <-ponder:
		case <-ctx.Done():
		}
	}
	g.answer(result.Lines)
}

func (g *goCommand) answer(lines []search.Line) {
	if len(lines) == 0 {
		g.out.send("bestmove (none)\n")
		return
	}
	moves := lines[0].Moves
	text := "bestmove " + moves[0].UCI(g.chess960)
	if len(moves) > 1 {
		text += " ponder " + moves[1].UCI(g.chess960)
	}
	g.out.send(text + "\n")
}

func (g *goCommand) report(r search.Result) {
	// In the first milliseconds, a write for each depth and a count of hashfull would cost more than the search.
	early := r.Time < 5*time.Millisecond
	hashFull := ""
	if !early {
		hashFull = fmt.Sprint(" hashfull ", g.engine.HashFull())
	}
	var text []byte
	for i, line := range r.Lines {
		text = fmt.Appendf(text, "info depth %d seldepth %d multipv %d score %s nodes %d nps %d%s time %d pv",
			r.Depth, r.SelDepth, i+1, scoreText(line.Score), r.Nodes,
			int64(float64(r.Nodes)/max(r.Time, time.Microsecond).Seconds()), hashFull, r.Time.Milliseconds())
		for _, m := range line.Moves {
			text = m.AppendUCI(append(text, ' '), g.chess960)
		}
		text = append(text, '\n')
	}
	if early {
		g.out.hold(string(text))
	} else {
		g.out.send(string(text))
	}
}

func scoreText(score board.Score) string {
	if moves, ok := score.MateMoves(); ok {
		return fmt.Sprint("mate ", moves)
	}
	return fmt.Sprint("cp ", int(score))
}
