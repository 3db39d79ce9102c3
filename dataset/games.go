package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/pgn"
)

// Game is an entry of the games table. A record of a list of positions is a
// game without moves. Scores and clocks are in the rows, not here.
type Game struct {
	pgn.Game
	ID    int64
	Split Split
	// Source is that of the rows that the game came with first.
	Source int8
	File   string // the input that Line counts in
}

// ReadGames returns the games of a chunk of the split Games. Within a
// generation they are in the order of their ids.
func (d *Dataset) ReadGames(c Chunk) ([]Game, error) {
	if d.InPlace() {
		return d.view.Games(c, "", nil)
	}
	columns, err := d.readGameColumns(c, schema.GameColumns)
	if err != nil {
		return nil, err
	}
	games := make([]Game, c.Rows)
	for i := range games {
		if err := games[i].load(columns, i); err != nil {
			return nil, d.explain(c.Shard, err)
		}
	}
	return games, nil
}

func (d *Dataset) readGameKeys(c Chunk, b *Batch) error {
	*b = Batch{}
	columns, err := d.readGameColumns(c, schema.GameSource+1)
	if err == nil {
		b.Len, b.GameID, b.Source = c.Rows, table.Values[int64](columns[schema.GameID].Data), table.Values[int8](columns[schema.GameSource].Data)
	}
	return err
}

// readGameColumns reads the first n columns.
func (d *Dataset) readGameColumns(c Chunk, n int) ([]*table.Column, error) {
	if d.Shards[c.Shard].Split != Games {
		return nil, fmt.Errorf("%s holds rows, not games: use Read", d.path(c.Shard))
	}
	f, err := d.file(c)
	if err != nil {
		return nil, err
	}
	columns := make([]*table.Column, schema.GameColumns)
	for i := range n {
		columns[i] = new(table.Column)
	}
	return columns, d.explain(c.Shard, f.Read(c.Index, columns, new(table.Scratch)))
}

// Game finds the game that a row's GameID names. It reads a few chunks each
// time, so to see many games use ReadGames.
func (d *Dataset) Game(id int64) (*Game, error) {
	if d.InPlace() {
		return d.view.Game(id)
	}
	chunks, err := d.Chunks(Games)
	for err == nil && len(chunks) > 0 {
		generation := d.Shards[chunks[0].Shard].Generation
		n := sort.Search(len(chunks), func(i int) bool { return d.Shards[chunks[i].Shard].Generation > generation })
		var game *Game
		game, err = d.searchGames(chunks[:n], id)
		if game != nil {
			return game, err
		}
		chunks = chunks[n:]
	}
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s is %w: its games table has no game %d; %s", d.Dir, ErrDamaged, id, remedy)
}

// searchGames bisects chunks that are in the order of their ids.
func (d *Dataset) searchGames(chunks []Chunk, id int64) (*Game, error) {
	for len(chunks) > 0 {
		middle := len(chunks) / 2
		columns, err := d.readGameColumns(chunks[middle], schema.GameID+1)
		if err != nil {
			return nil, err
		}
		switch row, found := slices.BinarySearch(table.Values[int64](columns[schema.GameID].Data), id); {
		case found:
			columns, err = d.readGameColumns(chunks[middle], schema.GameColumns)
			if err != nil {
				return nil, err
			}
			game := new(Game)
			return game, d.explain(chunks[middle].Shard, game.load(columns, row))
		case row == 0:
			chunks = chunks[:middle]
		case row == chunks[middle].Rows:
			chunks = chunks[middle+1:]
		default:
			return nil, nil
		}
	}
	return nil, nil
}

func (g *Game) load(columns []*table.Column, row int) error {
	text := func(column int) string { return string(columns[column].At(row)) }
	g.ID = table.Values[int64](columns[schema.GameID].Data)[row]
	g.Line = table.Values[int64](columns[schema.GameLine].Data)[row]
	g.Source = int8(columns[schema.GameSource].Data[row])
	g.Result = schema.LoadResult(int8(columns[schema.GameResult].Data[row]))
	g.Split, g.File = Split(text(schema.GameSplit)), text(schema.GameFile)
	chess960 := columns[schema.GameChess960].Data[row] != 0
	err := errors.Join(g.loadTags(text(schema.GameTags)), g.loadMoves(text(schema.GameStart), chess960, text(schema.GameMoves)))
	if err != nil {
		return fmt.Errorf("%w: game %d: %w", ErrDamaged, g.ID, err)
	}
	return nil
}

// loadTags keeps the order of the tags, which a map would lose.
func (g *Game) loadTags(object string) error {
	var texts []string
	for rest := object; ; {
		_, inside, found := strings.Cut(rest, `"`)
		if !found {
			break
		}
		end := 0
		for ; end < len(inside) && inside[end] != '"'; end++ {
			if inside[end] == '\\' {
				end++
			}
		}
		if end >= len(inside) {
			return errors.New("its tags are cut short")
		}
		text := inside[:end]
		if strings.Contains(text, `\`) {
			if err := json.Unmarshal([]byte(`"`+text+`"`), &text); err != nil {
				return err
			}
		}
		texts, rest = append(texts, text), inside[end+1:]
	}
	for i := 0; i+1 < len(texts); i += 2 {
		g.Tags = append(g.Tags, pgn.Tag{Name: texts[i], Value: texts[i+1]})
	}
	return nil
}

func (g *Game) loadMoves(start string, chess960 bool, moves string) (err error) {
	parse := board.ParseFEN
	if chess960 {
		parse = board.ParseFEN960 // without castling rights the FEN does not tell
	}
	g.Start, err = parse(start)
	if err != nil {
		return err
	}
	position := g.Start
	for text := range strings.FieldsSeq(moves) {
		move, err := position.ParseUCI(text)
		if err != nil {
			return err
		}
		position.Play(move)
		g.Moves = append(g.Moves, move)
	}
	return nil
}
