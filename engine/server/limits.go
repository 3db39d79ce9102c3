package server

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/search"
)

// limits are the arguments of "go".
type limits struct {
	numbers          map[string]int64
	searchMoves      []board.Move
	infinite, ponder bool
}

var numberedLimits = []string{"wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime", "perft"}

// parseLimits returns what it understands, and the words that it does not.
func parseLimits(words []string, position *board.Position) (l limits, ignored []string) {
	l.numbers = map[string]int64{}
	keyword := ""
	for _, word := range words {
		switch {
		case word == "infinite":
			l.infinite = true
		case word == "ponder":
			l.ponder = true
		case word == "searchmoves" || slices.Contains(numberedLimits, word):
			keyword = word
		case keyword == "searchmoves":
			if m, err := position.ParseUCI(word); err == nil {
				l.searchMoves = append(l.searchMoves, m)
			} else {
				ignored = append(ignored, word)
			}
		default:
			if n, ok := parseNumber(word); ok && keyword != "" {
				l.numbers[keyword] = n
			} else {
				ignored = append(ignored, word)
			}
			keyword = ""
		}
	}
	return l, ignored
}

// parseNumber drops a fraction, which some programs send, and keeps the number
// small enough to be milliseconds in a Duration.
func parseNumber(word string) (int64, bool) {
	const largest = 1 << 40
	whole, _, _ := strings.Cut(word, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	return max(-largest, min(n, largest)), err == nil || errors.Is(err, strconv.ErrRange)
}

func (l limits) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := l.numbers[name]; return ok })
}

// positive returns 0, which is no limit, only for a limit that was not given.
func (l limits) positive(name string) int64 {
	if !l.has(name) {
		return 0
	}
	return max(l.numbers[name], 1)
}

func (s *server) request(l limits) search.Request {
	left, increment := "wtime", "winc"
	if s.position.Turn() == board.Black {
		left, increment = "btime", "binc"
	}
	return s.WithSettings(search.Request{
		Start: s.start, Moves: s.moves, Only: l.searchMoves,
		Depth:    int(l.positive("depth")),
		Nodes:    uint64(l.positive("nodes")),
		Mate:     int(l.positive("mate")),
		MoveTime: time.Duration(l.positive("movetime")) * time.Millisecond,
		Clock: search.Clock{
			Left:      time.Duration(l.positive(left)) * time.Millisecond,
			Increment: time.Duration(l.numbers[increment]) * time.Millisecond,
			MovesToGo: int(l.numbers["movestogo"]),
		},
	})
}

func unlimited(r *search.Request) bool {
	return r.Depth == 0 && r.Nodes == 0 && r.Mate == 0 && r.MoveTime == 0 && r.Clock.Left == 0
}
