package uci

import (
	"fmt"
	"strconv"
	"time"

	"github.com/chessmill/chessmill/board"
)

// Line is an engine's report on one line of play. What it leaves out is zero.
type Line struct {
	MultiPV int // the line's rank, from 1
	Depth   int
	Score   board.Score // for the side to move
	Bound   bool        // the score is a lower or an upper bound
	Nodes   int64
	Time    time.Duration
	PV      []board.Move
	// WDL is the side to move's thousandths of a win, a draw and a loss, which add up to 1000.
	WDL [3]int16

	// Complete tells that the report had a rank, depth, score and moves.
	Complete bool
}

// parseInfo reads the words after "info". A report without a score gets
// [board.NoScore]. Words it does not know are passed over, as the protocol
// asks; the only error is a line that starts with an illegal move.
func parseInfo(position *board.Position, words []string) (Line, error) {
	line := Line{Score: board.NoScore}
	hasDepth := false
	for i := 0; i < len(words); i++ {
		switch word, rest := words[i], words[i+1:]; word {
		case "string":
			i = len(words)
		case "lowerbound", "upperbound":
			line.Bound = true
		case "score":
			line.Score = parseScore(rest)
		case "wdl":
			line.WDL = parseWDL(rest)
		case "pv":
			line.PV = parsePV(*position, rest)
			if len(line.PV) == 0 && len(rest) > 0 && looksLikeMove(rest[0]) {
				return Line{}, illegalMove(position, rest[0])
			}
			i += len(line.PV)
		case "multipv":
			n, _ := firstNumber(rest)
			line.MultiPV = int(n)
		case "depth":
			n, ok := firstNumber(rest)
			line.Depth, hasDepth = int(n), ok
		case "nodes":
			line.Nodes, _ = firstNumber(rest)
		case "time":
			n, _ := firstNumber(rest)
			line.Time = time.Duration(n) * time.Millisecond
		}
	}
	line.Complete = hasDepth && line.MultiPV > 0 && line.Score != board.NoScore && len(line.PV) > 0
	return line, nil
}

func firstNumber(words []string) (int64, bool) {
	if len(words) == 0 {
		return 0, false
	}
	n, err := strconv.ParseInt(words[0], 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

func parseScore(words []string) board.Score {
	if len(words) < 2 {
		return board.NoScore
	}
	n, ok := firstNumber(words[1:])
	switch {
	case ok && words[0] == "cp":
		return board.Centipawns(int(n))
	case ok && words[0] == "mate":
		return board.MateIn(int(n))
	}
	return board.NoScore
}

// parseWDL scales three shares to thousandths, as some engines round each by itself.
func parseWDL(words []string) (wdl [3]int16) {
	var shares [3]int64
	for i := range shares {
		n, ok := firstNumber(words[min(i, len(words)):])
		if !ok || n < 0 || n > 1000 {
			return wdl
		}
		shares[i] = n
	}
	if sum := shares[0] + shares[1] + shares[2]; sum > 0 {
		win, loss := int16(1000*shares[0]/sum), int16(1000*shares[2]/sum)
		wdl = [3]int16{win, 1000 - win - loss, loss}
	}
	return wdl
}

// parsePV reads moves for as long as they are legal. Sound engines sometimes
// end a line with a wrong move from their hash table.
func parsePV(position board.Position, words []string) []board.Move {
	moves := make([]board.Move, 0, len(words))
	for _, word := range words {
		move, err := position.ParseUCI(word)
		if err != nil {
			break
		}
		moves = append(moves, move)
		position.Play(move)
	}
	return moves
}

// looksLikeMove tells "e2e5" from a keyword that follows an empty line of play.
func looksLikeMove(word string) bool {
	return len(word) >= 4 && word[0] >= 'a' && word[0] <= 'h' && word[1] >= '1' && word[1] <= '8'
}

func illegalMove(position *board.Position, text string) error {
	return fmt.Errorf("played the illegal move %q in %s", text, position.FEN())
}
