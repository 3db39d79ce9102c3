package positions

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// fenFields holds the characters that each field of a FEN after the first may have.
var fenFields = []string{"wbWB", "-KQkqABCDEFGHabcdefgh", "-abcdefgh12345678", "0123456789", "0123456789"}

// cutFEN parts a FEN of two to six fields from what follows it.
func cutFEN(line string) (fen, rest string) {
	const stops = " \t,;|\"'["
	wordEnd := func(i int) int {
		if n := strings.IndexAny(line[i:], stops); n >= 0 {
			return i + n
		}
		return len(line)
	}
	var ends [6]int
	ends[0] = wordEnd(0)
	count := 1
	for _, allowed := range fenFields {
		start := len(line) - len(strings.TrimLeft(line[ends[count-1]:], " "))
		end := wordEnd(start)
		if end == start || strings.Trim(line[start:end], allowed) != "" {
			break
		}
		ends[count] = end
		count++
	}
	if count == 5 && ends[4] == len(line) {
		count-- // one number alone is a label: the counters come as a pair
	}
	return line[:ends[count-1]], line[ends[count-1]:]
}

// operations yields the opcodes and operands of an EPD record.
func operations(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		start, quoted := 0, false
		for i := 0; i <= len(text); i++ {
			switch {
			case i == len(text) || text[i] == ';' && !quoted:
				operation := strings.TrimSpace(text[start:i])
				end := strings.IndexAny(operation+" ", " \t\"")
				if operation != "" && !yield(strings.ToLower(operation[:end]), strings.Trim(operation[end:], " \t\"“”")) {
					return
				}
				start = i + 1
			case text[i] == '\\' && quoted && i+1 < len(text):
				i++
			case text[i] == '"':
				quoted = !quoted
			}
		}
	}
}

func (f *layout) findOperations(sample []string) {
	f.opts.ScoreView = cmp.Or(f.opts.ScoreView, formats.Mover)
	var scores, results bool
	for _, line := range sample {
		_, rest := cutFEN(line[fenStart.FindStringIndex(line)[0]:])
		for opcode, operand := range operations(rest) {
			scores = scores || opcode == "ce"
			results = results || opcode == "c9" && isResult(operand)
		}
	}
	if scores {
		f.labels = append(f.labels, "ce is read as $score")
	}
	if results {
		f.labels = append(f.labels, "c9 is the result")
	}
}

// isResult is for c9, which is a comment and may hold anything.
func isResult(text string) bool {
	n, ok := parseNumber(text)
	return isPlainResult(text) || ok && (n == 0 || n == 0.5 || n == 1)
}

func (r *reader) readEPD(line string) *pgn.Fault {
	if i := strings.IndexAny(line, "/ \t\"'"); i >= 0 && line[i] != '/' {
		// Something stands before the FEN: a quote, a number, "position fen".
		if at := fenStart.FindStringIndex(line); at != nil {
			line = strings.TrimSuffix(line[at[0]:], `"`)
		}
	}
	fen, rest := cutFEN(line)
	if fault := r.setPosition(fen); fault != nil {
		return fault
	}
	for opcode, operand := range operations(rest) {
		if fault := r.readOperation(opcode, operand); fault != nil {
			return fault
		}
	}
	return nil
}

func (r *reader) readOperation(opcode, operand string) (fault *pgn.Fault) {
	switch opcode {
	case "ce":
		return r.setEvaluation(operand)
	case "dm":
		if n, err := strconv.Atoi(operand); err == nil {
			r.record.Eval = board.MateIn(n).For(r.record.Position.Turn())
		}
	case "c9":
		if isResult(operand) {
			return r.setResult(operand)
		}
	case "bm":
		r.record.Best, fault = firstMove(&r.record.Position, operand)
	case "sm":
		r.record.Move, fault = firstMove(&r.record.Position, operand)
	case "hmvc", "fmvn":
		return r.setCounter(opcode, operand)
	default:
		if opcode == "" || opcode[0] < 'a' || opcode[0] > 'z' || opcode == "moves" {
			return faultf(pgn.Unreadable, "%.30q after the FEN is not an EPD operation", strings.TrimSpace(opcode+" "+operand))
		}
	}
	return fault
}

// setEvaluation knows two ways to write a mate: the standard's 32767 less the
// half-moves, and the miner's 32000 less the moves.
func (r *reader) setEvaluation(operand string) *pgn.Fault {
	const standardMate = 32767
	n, _ := strconv.Atoi(operand)
	switch size := max(n, -n); {
	case size <= int(board.MaxCentipawns) || size > standardMate:
		return r.setScore(operand)
	case size > int(board.Mate):
		r.record.Eval = r.forWhite(score{mate: true, value: float64((standardMate - size + 1) / 2), negative: n < 0})
	default:
		r.record.Eval = r.forWhite(score{mate: true, value: float64(int(board.Mate) - size), negative: n < 0})
	}
	return nil
}

func (r *reader) setCounter(opcode, operand string) *pgn.Fault {
	n, err := strconv.Atoi(operand)
	if err != nil {
		return faultf(pgn.Unreadable, "%s %.30q is not a number", opcode, operand)
	}
	setup := r.record.Position.Setup()
	if opcode == "hmvc" {
		setup.HalfmoveClock = n
	} else {
		setup.MoveNumber = n
	}
	if r.record.Position, err = setup.Position(); err != nil {
		return faultf(pgn.BadPosition, "%v", err)
	}
	return nil
}
