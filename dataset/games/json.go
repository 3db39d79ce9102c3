package games

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// jsonLine is a line of "games --to jsonl". Evals and Clocks have an entry for each move.
type jsonLine struct {
	White    *string           `json:"white"`
	Result   string            `json:"result"`
	StartFEN string            `json:"start_fen,omitempty"`
	Chess960 bool              `json:"chess960,omitempty"`
	Moves    []string          `json:"moves"`
	Evals    []any             `json:"evals"`
	Clocks   []*float32        `json:"clocks"`
	Tags     map[string]string `json:"tags"`
	File     string            `json:"file"`
	Line     int64             `json:"line"`
}

func appendJSON(dst []byte, file string, g *pgn.Game) ([]byte, error) {
	n := len(g.Moves)
	out := jsonLine{
		Result: g.Result.String(), StartFEN: startFEN(g), Chess960: g.Start.Chess960(),
		Moves: make([]string, n), Evals: make([]any, n), Clocks: make([]*float32, n),
		Tags: make(map[string]string, len(g.Tags)), File: file, Line: g.Line,
	}
	for _, t := range g.Tags {
		out.Tags[t.Name] = t.Value
		if strings.EqualFold(t.Name, "White") {
			out.White = &t.Value
		}
	}
	for i, m := range g.Moves {
		out.Moves[i] = m.UCI(out.Chess960)
	}
	for i, score := range g.Evals {
		if _, mate := score.MateMoves(); mate {
			out.Evals[i] = score.String()
		} else if score != board.NoScore {
			out.Evals[i] = score
		}
	}
	for i := range g.Clocks {
		if g.Clocks[i] != pgn.NoClock {
			out.Clocks[i] = &g.Clocks[i]
		}
	}
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(&out)
	return buffer.Bytes(), err
}

// startFEN is "" for the standard start. Otherwise it is the FEN tag as
// written, completed by the fields that it leaves out.
func startFEN(g *pgn.Game) string {
	if g.Start == board.Start() {
		return ""
	}
	fields := strings.Fields(g.Start.FEN())
	copy(fields, strings.Fields(g.Tag("FEN")))
	return strings.Join(fields, " ")
}
