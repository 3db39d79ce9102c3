package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
)

// inspectedRow is one row of a dataset as inspect shows it. Labels are as
// stored, in the row's view; FEN, Move and Best are those of the real game.
type inspectedRow struct {
	Split dataset.Split `json:"split"`
	Row   int64         `json:"row"`
	Shard string        `json:"shard"`
	Board []string      `json:"board"` // as stored, rank 8 first
	FEN   string        `json:"fen"`

	// These are nil for null.
	Value      any `json:"value"`
	Result     any `json:"result"`
	Eval       any `json:"eval"`
	EvalSource any `json:"eval_source"`
	Clock      any `json:"clock"`

	Move       string          `json:"move,omitempty"`
	Best       string          `json:"best,omitempty"`
	StoredMove string          `json:"stored_move,omitempty"` // flipped with the board
	StoredBest string          `json:"stored_best,omitempty"`
	Lines      []inspectedLine `json:"lines,omitempty"`
	WDL        [3]int16        `json:"wdl,omitzero"`
	Ply        int32           `json:"ply"`
	Source     int8            `json:"source"`
	Count      int32           `json:"count,omitempty"`
	GameID     int64           `json:"game_id"`
	Columns    map[string]any  `json:"columns"` // as stored

	// Only findGame sets these.
	File string            `json:"file,omitempty"`
	Line int64             `json:"line,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
	PGN  string            `json:"pgn,omitempty"`
}

type inspectedLine struct {
	Move       string      `json:"move"`
	StoredMove string      `json:"stored_move"`
	Eval       board.Score `json:"eval"`
}

func inspectRow(d *dataset.Dataset, split dataset.Split, n int64) (*inspectedRow, error) {
	chunk, i, err := d.Locate(split, n)
	if err != nil {
		return nil, err
	}
	var b dataset.Batch
	if err := d.Read(chunk, dataset.AllColumns&^(dataset.History|dataset.FEN), &b); err != nil {
		return nil, err
	}
	position, err := d.Position(&b, i)
	if err != nil {
		return nil, fmt.Errorf("%s row %d of %s: %w", split, n, d.Dir, err)
	}
	moveText := func(index int16) string {
		move, err := d.Spec.DecodeMove(&position, index, d.Flips(position.Turn()))
		if err != nil {
			return ""
		}
		return move.UCI(position.Chess960())
	}
	values, moves := d.Values(&b, i), d.Spec.Moves()
	storedMove := func(index int16) string {
		if index < 0 || int(index) >= len(moves) {
			return ""
		}
		return moves[index]
	}
	row := &inspectedRow{
		Split: split, Row: n, Shard: d.Shards[chunk.Shard].Path,
		Board: strings.Split(strings.TrimSpace(b.Board[i].String()), "\n"), FEN: position.FEN(),
		Value: values["value"], Result: values["result"], Eval: values["eval"], EvalSource: values["eval_source"], Clock: values["clock"],
		Move: moveText(b.Move[i]), Best: moveText(b.Best[i]), StoredMove: storedMove(b.Move[i]), StoredBest: storedMove(b.Best[i]),
		Columns: values,
		Ply:     b.Ply[i], Source: b.Source[i], GameID: b.GameID[i],
	}
	if d.Dedupe {
		row.Count = b.Count[i]
	}
	if d.MultiPV > 0 {
		for n, move := range b.LineMoves[i] {
			row.Lines = append(row.Lines, inspectedLine{moveText(move), storedMove(move), b.LineEvals[i][n]})
		}
	}
	if d.WDL {
		row.WDL = b.WDL[i]
	}
	return row, nil
}

// besideBoard spells a move as on the stored board, and as in the real game if that differs.
func besideBoard(stored, inGame string) string {
	if inGame != "" && inGame != stored {
		return stored + " (" + inGame + " before flipping)"
	}
	return cmp.Or(stored, "null")
}

func (r *inspectedRow) findGame(d *dataset.Dataset) error {
	game, err := d.Game(r.GameID)
	if err != nil {
		return err
	}
	r.File, r.Line, r.Tags = game.File, game.Line, map[string]string{}
	for _, tag := range game.Tags {
		r.Tags[tag.Name] = tag.Value
	}
	if game.Source != dataset.SourceList {
		r.PGN = string(game.AppendPGN(nil, func(move int) string {
			if game.Start.Ply()+move+1 == int(r.Ply) {
				return "this row"
			}
			return ""
		}))
	}
	return nil
}

func (r *inspectedRow) print(w io.Writer) {
	source := map[int8]string{dataset.SourceGame: "a game", dataset.SourceList: "a list", dataset.SourceMined: "mining"}[r.Source]
	if r.Count > 1 {
		source += fmt.Sprintf(", merged from %s rows", thousands(int(r.Count)))
	}
	facts := []string{
		"fen     " + r.FEN,
		"value   " + compactJSON(r.Value) + " (result " + compactJSON(r.Result) + ")",
		"eval    " + compactJSON(r.Eval) + " (source " + compactJSON(r.EvalSource) + ")",
		"move    " + besideBoard(r.StoredMove, r.Move),
		"best    " + besideBoard(r.StoredBest, r.Best),
		"ply     " + fmt.Sprint(r.Ply),
		"game    " + fmt.Sprint(r.GameID),
		"from    " + source,
	}
	fmt.Fprintf(w, "%s row %d, in %s:\n", r.Split, r.Row, r.Shard)
	for rank, squares := range r.Board {
		fmt.Fprintf(w, "  %s   %s\n", squares, facts[rank])
	}
	if r.WDL != [3]int16{} {
		fmt.Fprintf(w, "  wdl     %d %d %d\n", r.WDL[0], r.WDL[1], r.WDL[2])
	}
	name := "lines"
	for lines := range slices.Chunk(r.Lines, 6) {
		var texts []string
		for _, line := range lines {
			texts = append(texts, line.StoredMove+" "+compactJSON(line.Eval))
		}
		fmt.Fprintf(w, "  %-7s %s\n", name, strings.Join(texts, ", "))
		name = ""
	}
	if r.File != "" {
		fmt.Fprintf(w, "\n%s, line %d\n", r.File, r.Line)
	}
	if r.PGN != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(r.PGN))
	}
}

// compactJSON spells a plain value, or null, without quotes.
func compactJSON(value any) string {
	text, _ := json.Marshal(value)
	return strings.ReplaceAll(string(text), `"`, "")
}
