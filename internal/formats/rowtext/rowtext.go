// Package rowtext writes records as lines of text. Package list reads them.
package rowtext

import (
	"math"
	"strconv"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/formats"
)

// The formats.
var (
	// Text is bullet's "FEN | score | result", both for White.
	Text = newFormat("text", ".txt", "", appendText)
	EPD  = newFormat("epd", ".epd", "", appendEPD)
	// CSV has its labels for White, and an empty field for one that is missing.
	CSV = newFormat("csv", ".csv", "fen,eval,mate,result,move,best\n", appendCSV)
)

func newFormat(name, ending, header string, appendRecord formats.AppendFunc) formats.Format {
	return formats.Format{Name: name, Output: &formats.Output{Ending: ending, Open: formats.WriteEach(header, appendRecord)}}
}

func appendInt(dst []byte, before string, n int) []byte {
	return strconv.AppendInt(append(dst, before...), int64(n), 10)
}

var points = [...]string{board.WhiteWins: "1.0", board.BlackWins: "0.0", board.Draw: "0.5"}

func appendText(dst []byte, r *formats.Record) (_ []byte, reason string) {
	switch {
	case r.Eval == board.NoScore:
		return dst, formats.NoEval
	case r.Result == board.NoResult:
		return dst, formats.NoResult
	}
	dst = appendInt(r.Position.AppendFEN(dst), " | ", int(r.Eval))
	return append(append(append(dst, " | "...), points[r.Result]...), '\n'), ""
}

func appendEPD(dst []byte, r *formats.Record) (_ []byte, reason string) {
	p := &r.Position
	dst = p.AppendEPD(dst)
	if r.Best != board.NoMove {
		dst = append(p.AppendSAN(append(dst, " bm "...), r.Best), ';')
	}
	if r.Result != board.NoResult {
		dst = append(append(append(dst, ` c9 "`...), r.Result.String()...), `";`...)
	}
	if r.Eval != board.NoScore {
		dst = append(appendInt(dst, " ce ", epdScore(r.Eval.For(p.Turn()))), ';')
	}
	dst = appendInt(appendInt(dst, " fmvn ", p.MoveNumber()), "; hmvc ", p.HalfmoveClock())
	if r.Move != board.NoMove {
		dst = p.AppendSAN(append(dst, "; sm "...), r.Move)
	}
	return append(dst, ";\n"...), ""
}

// epdScore gives a mate as the EPD standard does: 32767 less the half-moves.
func epdScore(mover board.Score) int {
	switch moves, mate := mover.MateMoves(); {
	case !mate:
		return int(mover)
	case mover > 0:
		return math.MaxInt16 - max(2*moves-1, 0)
	default:
		return -math.MaxInt16 - 2*moves
	}
}

func appendCSV(dst []byte, r *formats.Record) (_ []byte, reason string) {
	dst = r.Position.AppendFEN(dst)
	switch moves, mate := r.Eval.MateMoves(); {
	case mate:
		dst = appendInt(dst, ",,", moves)
	case r.Eval != board.NoScore:
		dst = append(appendInt(dst, ",", int(r.Eval)), ',')
	default:
		dst = append(dst, ",,"...)
	}
	dst = append(dst, ',')
	if result := formats.ResultOf(r.Value); result != board.NoResult {
		dst = append(dst, points[result]...)
	} else if !math.IsNaN(float64(r.Value)) {
		dst = strconv.AppendFloat(dst, float64(r.Value), 'f', -1, 32)
	}
	for _, move := range [...]board.Move{r.Move, r.Best} {
		dst = append(dst, ',')
		if move != board.NoMove {
			dst = move.AppendUCI(dst, r.Position.Chess960())
		}
	}
	return append(dst, '\n'), ""
}
