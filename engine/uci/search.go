package uci

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/internal/option"
)

const chess960Option = "UCI_Chess960"

// ErrNoChess960 is returned for a Chess960 position by an engine that plays
// standard chess only.
var ErrNoChess960 = errors.New("the engine does not play Chess960")

// Limits end a search. Zero fields are not sent; at least one must be set.
type Limits struct {
	Nodes    int64
	Depth    int
	MoveTime time.Duration

	WhiteTime, BlackTime           time.Duration
	WhiteIncrement, BlackIncrement time.Duration
	MovesToGo                      int
}

// String returns the limits as they follow "go", such as "nodes 5000".
func (l Limits) String() string {
	var text []byte
	add := func(name string, value int64) {
		if value > 0 {
			text = strconv.AppendInt(append(append(append(text, ' '), name...), ' '), value, 10)
		}
	}
	milliseconds := func(d time.Duration) int64 { return max(d.Milliseconds(), min(int64(d), 1)) }
	add("wtime", milliseconds(l.WhiteTime))
	add("btime", milliseconds(l.BlackTime))
	add("winc", milliseconds(l.WhiteIncrement))
	add("binc", milliseconds(l.BlackIncrement))
	add("movestogo", int64(l.MovesToGo))
	add("depth", int64(l.Depth))
	add("nodes", l.Nodes)
	add("movetime", milliseconds(l.MoveTime))
	return strings.TrimPrefix(string(text), " ")
}

// due returns the longest that the search may take, or 0 if no time is set.
func (l Limits) due(mover board.Color) time.Duration {
	switch {
	case l.MoveTime > 0:
		return l.MoveTime
	case mover == board.White:
		return l.WhiteTime
	default:
		return l.BlackTime
	}
}

// Request is one search: of the position that Moves reach from Start.
type Request struct {
	Start  board.Position
	Moves  []board.Move
	Limits Limits

	// NewGame makes the engine forget its earlier searches first.
	NewGame bool

	// Watch, if set, sees each report that has a score. If it returns true, the
	// search is stopped and the rest of the engine's output is ignored.
	Watch func(Line) (stop bool)
}

// Result is the outcome of a search.
type Result struct {
	// Best is the engine's move, a legal one. In a position without a legal
	// move it is [board.NoMove].
	Best board.Move
	// Line is the last report on the best line. If there was none, its Score
	// is [board.NoScore].
	Line
	// Elapsed is the search's time. With a time limit, starting a new game is no part of it.
	Elapsed time.Duration
}

// Search runs one search. It fails with a [*Fault] if the engine misbehaves,
// and does not try again; see [Retry].
func (e *Engine) Search(ctx context.Context, request Request) (Result, error) {
	if request.Limits.String() == "" {
		return Result{}, errors.New("a search needs a limit")
	}
	if err := e.restartIfKilled(ctx); err != nil {
		return Result{}, err
	}
	s := search{Request: request, position: request.Start, timeout: e.config.Timeout}
	s.result.Score = board.NoScore
	commands, err := e.prepare(&s)
	if err != nil {
		return Result{}, err
	}
	s.due = request.Limits.due(s.position.Turn())
	err = e.talk(ctx, s.due+s.timeout, func(x *exchange) error {
		defer func() { s.result.Elapsed = time.Since(x.began) }()
		if err := s.ask(x, commands); err != nil {
			return err
		}
		return s.follow(x)
	})
	e.cutShort = s.overran
	e.stats.Searches++
	e.stats.Nodes += s.nodes
	e.stats.Busy += s.result.Elapsed
	return s.result, err
}

// restartIfKilled starts the engine again if it has been killed.
func (e *Engine) restartIfKilled(ctx context.Context) error {
	if ctx.Err() != nil || e.link != nil {
		return ctx.Err()
	}
	e.stats.Restarts++
	return e.launch(ctx)
}

// prepare plays the request's moves and returns the commands for its search.
func (e *Engine) prepare(s *search) ([]string, error) {
	commands := make([]string, 0, 5)
	if is960 := s.Start.Chess960(); is960 != e.chess960 {
		if !e.HasOption(chess960Option) {
			return nil, ErrNoChess960
		}
		commands = append(commands, fmt.Sprintf("setoption name %s value %t", chess960Option, is960))
		e.chess960 = is960
	}
	if s.NewGame || e.cutShort {
		commands = append(commands, "ucinewgame")
	}
	var line strings.Builder
	if fen := s.Start.FEN(); fen == board.StartFEN && !s.Start.Chess960() {
		line.WriteString("position startpos")
	} else {
		line.WriteString("position fen " + fen)
	}
	if len(s.Moves) > 0 {
		line.WriteString(" moves")
	}
	for _, move := range s.Moves {
		line.WriteByte(' ')
		line.WriteString(move.UCI(s.Start.Chess960()))
		s.position.Play(move)
	}
	return append(commands, "isready", line.String(), "go "+s.Limits.String()), nil
}

// search is the state of a request while the engine answers it.
type search struct {
	Request
	position     board.Position
	due, timeout time.Duration
	result       Result

	nodes   int64 // the most that the engine has reported
	depth   int
	overran bool
}

// ask sends the commands, and reads up to "readyok": whatever comes before it is
// left over from an earlier search. Engines run commands in order, so they are sent
// at once, unless clearing a large hash could use up the time of a timed search.
func (s *search) ask(x *exchange, commands []string) error {
	first := len(commands)
	if s.due > 0 && slices.Contains(commands, "ucinewgame") {
		first = slices.Index(commands, "isready") + 1
	}
	if err := x.send(commands[:first]...); err != nil {
		return err
	}
	if err := x.await("readyok"); err != nil || first == len(commands) {
		return err
	}
	x.began = time.Now()
	x.allow(s.due + s.timeout)
	return x.send(commands[first:]...)
}

// follow reads the engine's reports up to its best move.
func (s *search) follow(x *exchange) error {
	for {
		words, err := x.receive()
		if err != nil {
			return err
		}
		switch words[0] {
		case "bestmove":
			return s.finish(x, words[1:])
		case "info":
			line, err := parseInfo(&s.position, words[1:])
			if err != nil {
				return x.fault("%v", err)
			}
			s.noteProgress(x, line)
			if s.take(line) {
				return s.stop(x)
			}
		}
	}
}

// noteProgress gives an untimed search more time as long as it gets further.
func (s *search) noteProgress(x *exchange, line Line) {
	if s.due == 0 && (line.Nodes > s.nodes || line.Depth > s.depth) {
		x.allow(s.timeout + 3*time.Since(x.began))
	}
	s.nodes, s.depth = max(s.nodes, line.Nodes), max(s.depth, line.Depth)
}

// take notes a report and tells whether the search should stop at it.
func (s *search) take(line Line) (stop bool) {
	if line.Score == board.NoScore {
		return false
	}
	if line.MultiPV <= 1 {
		s.result.Line = line
	}
	s.overran = option.Overrun(s.Limits.Nodes, line.Nodes, line.Depth)
	return s.Watch != nil && s.Watch(line) || s.overran
}

func (s *search) stop(x *exchange) error {
	x.allow(s.timeout)
	if err := x.send("stop"); err != nil {
		return err
	}
	for {
		words, err := x.receive()
		switch {
		case err != nil:
			return err
		case words[0] != "bestmove":
		case len(s.result.PV) == 0:
			return s.finish(x, words[1:])
		default:
			s.result.Best = s.result.PV[0]
			return nil
		}
	}
}

func (s *search) finish(x *exchange, words []string) error {
	text := ""
	if len(words) > 0 {
		text = words[0]
	}
	move, err := s.position.ParseUCI(text)
	if err == nil {
		s.result.Best = move
	} else if s.position.HasLegalMove() {
		return x.fault("%v", illegalMove(&s.position, text))
	}
	return nil
}
