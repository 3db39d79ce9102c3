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
	t := &thought{out: s.out, position: s.position, chess960: s.kingTakesRook()}
	if l.has("perft") {
		s.jobs.add(func(ctx context.Context, _ <-chan struct{}) { t.perft(ctx, int(l.positive("perft", 0))) }, false, false)
		return
	}
	if m := s.bookMove(l); m != board.NoMove {
		s.jobs.add(func(context.Context, <-chan struct{}) { t.answer([]search.Line{{Moves: []board.Move{m}}}) }, false, false)
		return
	}
	t.engine, t.request, t.infinite = s.readyEngine(), s.request(l), l.infinite
	t.forget, s.forget = s.forget, false
	s.jobs.add(t.think, l.infinite || unlimited(&t.request), l.ponder)
}

// A thought is the work of one "go". It shares nothing with the command loop but the output.
type thought struct {
	out      *output
	position board.Position
	chess960 bool

	engine           *search.Engine
	request          search.Request
	forget, infinite bool
}

func (t *thought) think(ctx context.Context, ponder <-chan struct{}) {
	if t.forget {
		t.engine.Clear()
	}
	t.request.Ponder, t.request.Report = ponder, t.report
	result := t.engine.Search(ctx, t.request)
	if len(result.Lines) == 0 {
		score := board.Score(0)
		if t.position.InCheck() {
			score = board.MateIn(0)
		}
		t.out.hold("info depth 0 score " + scoreText(score) + "\n")
	}
	// Such a search may not answer before it is told to, even if it has nothing left to do.
	if t.infinite || ponder != nil {
		t.out.send("")
		if t.infinite {
			ponder = nil
		}
		select {
		case <-ponder:
		case <-ctx.Done():
		}
	}
	t.answer(result.Lines)
}

func (t *thought) answer(lines []search.Line) {
	if len(lines) == 0 {
		t.out.send("bestmove (none)\n")
		return
	}
	moves := lines[0].Moves
	text := "bestmove " + moves[0].UCI(t.chess960)
	if len(moves) > 1 {
		text += " ponder " + moves[1].UCI(t.chess960)
	}
	t.out.send(text + "\n")
}

func (t *thought) report(r search.Result) {
	// Until then, a write for each depth and a look at the table would cost more than the search.
	young := r.Time < 5*time.Millisecond
	hashFull := ""
	if !young {
		hashFull = fmt.Sprint(" hashfull ", t.engine.HashFull())
	}
	var text []byte
	for i, line := range r.Lines {
		text = fmt.Appendf(text, "info depth %d seldepth %d multipv %d score %s nodes %d nps %d%s time %d pv",
			r.Depth, r.SelDepth, i+1, scoreText(line.Score), r.Nodes,
			int64(float64(r.Nodes)/max(r.Time, time.Microsecond).Seconds()), hashFull, r.Time.Milliseconds())
		for _, m := range line.Moves {
			text = m.AppendUCI(append(text, ' '), t.chess960)
		}
		text = append(text, '\n')
	}
	if young {
		t.out.hold(string(text))
	} else {
		t.out.send(string(text))
	}
}

func scoreText(score board.Score) string {
	if moves, ok := score.MateMoves(); ok {
		return fmt.Sprint("mate ", moves)
	}
	return fmt.Sprint("cp ", int(score))
}
