package spill

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/schema"
	"github.com/chessmill/chessmill/dataset/internal/table"
	"github.com/chessmill/chessmill/dataset/splithash"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

// gameHeader is the part of a stored game that has a fixed size.
type gameHeader struct {
	line     int64
	group    uint64 // the hash of its formats.SplitTag, or 0
	elo      [2]int16
	result   board.Result
	source   int8
	chess960 bool
	unplayed bool // the result was not decided by play; see pgn.Game.PlayedResult
}

// A storedGame points into the record that it was cut from.
type storedGame struct {
	gameHeader
	players    [2][]byte
	date, file []byte
	tags       []byte // a JSON object
	start      []byte // a FEN, or empty for the standard start
	moves      []byte
}

var standardStart = board.Start()

func appendGame(dst []byte, g *pgn.Game, source int8, file string) []byte {
	fixed := gameHeader{line: g.Line, result: g.Result, source: source, chess960: g.Start.Chess960(), unplayed: g.PlayedResult() != g.Result}
	if group := g.Tag(formats.SplitTag); group != "" {
		fixed.group = splithash.Group(group)
	}
	for color := range fixed.elo {
		if elo := g.Elo(board.Color(color)); elo <= math.MaxInt16 {
			fixed.elo[color] = int16(elo)
		}
	}
	dst = append(dst, bytesOf(&fixed)...)
	for _, text := range [...]string{g.Tag("White"), g.Tag("Black"), g.Date(), file} {
		if !utf8.ValidString(text) {
			text = strings.ToValidUTF8(text, "\ufffd")
		}
		dst = appendText(dst, text)
	}
	dst = appendMeasured(dst, func(dst []byte) []byte { return appendTags(dst, g.Tags) })
	dst = appendMeasured(dst, func(dst []byte) []byte {
		if g.Start == standardStart {
			return dst
		}
		return g.Start.AppendMarkedFEN(dst)
	})
	return appendSlice(dst, g.Moves)
}

// appendMeasured appends what write does, in the form that cut reads.
func appendMeasured(dst []byte, write func([]byte) []byte) []byte {
	start := len(dst)
	dst = write(le.AppendUint32(dst, 0))
	le.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

func appendTags(dst []byte, tags []pgn.Tag) []byte {
	dst = append(dst, '{')
	for i, tag := range tags {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendQuoted(append(appendQuoted(dst, tag.Name), ':'), tag.Value)
	}
	return append(dst, '}')
}

// needsEscape is set for the bytes that JSON needs escaped or checked.
var needsEscape = func() (set [256]byte) {
	for b := range set {
		if b < ' ' || b == '"' || b == '\\' || b >= utf8.RuneSelf {
			set[b] = 1
		}
	}
	return set
}()

// appendQuoted appends a JSON string, which json.Marshal would allocate.
func appendQuoted(dst []byte, text string) []byte {
	var escape byte
	for i := range len(text) {
		escape |= needsEscape[text[i]]
	}
	dst = append(dst, '"')
	if escape == 0 {
		return append(append(dst, text...), '"')
	}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

// cut reads what appendGame wrote, and returns what follows it.
func (g *storedGame) cut(b []byte) []byte {
	b = take(&g.gameHeader, b)
	for _, field := range [...]*[]byte{&g.players[0], &g.players[1], &g.date, &g.file, &g.tags, &g.start, &g.moves} {
		*field, b = cut(b)
	}
	return b
}

func (g *storedGame) startPosition() (board.Position, error) {
	switch {
	case len(g.start) == 0:
		return standardStart, nil
	case g.chess960:
		return board.ParseFEN960(string(g.start))
	}
	return board.ParseFEN(string(g.start))
}

// Splits names the sections.
var Splits = [Sections]dataset.Split{dataset.Train, dataset.Val, dataset.Test, dataset.Games}

// appendTableRow appends a game's record for the games table. Those lie in the
// last section, in the order of their ids.
func appendTableRow(dst []byte, id int64, section uint8, game []byte) []byte {
	dst = be.AppendUint64(dst, sectionKey(Games, uint64(id)<<1))
	return append(append(be.AppendUint64(dst, uint64(id)), section), game...)
}

// GamesChunk gathers records of the Games section as the columns of the table.
type GamesChunk struct {
	Rows    int
	Columns [schema.GameColumns]table.Column
}

// Reset empties the chunk.
func (c *GamesChunk) Reset() {
	c.Rows = 0
	for i := range c.Columns {
		c.Columns[i].Reset()
	}
}

// Add appends a record.
func (c *GamesChunk) Add(record []byte) {
	var g storedGame
	id, section := be.Uint64(record[8:]), record[16]
	g.cut(record[17:])
	if len(g.start) == 0 {
		g.start = []byte(board.StartFEN)
	}
	c.Rows++
	c.Columns[schema.GameSplit].AppendString(string(Splits[section]))
	result := schema.StoreResult(g.result)
	for column, value := range [...][]byte{
		schema.GameID: bytesOf(&id), schema.GameSource: bytesOf(&g.source), schema.GameResult: bytesOf(&result),
		schema.GameChess960: bytesOf(&g.chess960), schema.GameLine: bytesOf(&g.line),
	} {
		c.Columns[column].Data = append(c.Columns[column].Data, value...)
	}
	c.addText(schema.GameWhite, g.players[board.White])
	c.addText(schema.GameBlack, g.players[board.Black])
	c.addText(schema.GameDate, g.date)
	c.addText(schema.GameTags, g.tags)
	c.addText(schema.GameStart, g.start)
	c.addText(schema.GameFile, g.file)

	moves := &c.Columns[schema.GameMoves]
	text := moves.Data
	for i := 0; i < len(g.moves); i += 2 {
		if i > 0 {
			text = append(text, ' ')
		}
		text = board.Move(le.Uint16(g.moves[i:])).AppendUCI(text, g.chess960)
	}
	moves.Data = text
	moves.EndString()
}

// AddGame appends a game that was read from a games table.
func (c *GamesChunk) AddGame(g *dataset.Game) {
	section := uint8(max(slices.Index(Splits[:], g.Split), Train))
	c.Add(appendTableRow(nil, g.ID, section, appendGame(nil, &g.Game, g.Source, g.File)))
}

func (c *GamesChunk) addText(column int, text []byte) {
	c.Columns[column].Data = append(c.Columns[column].Data, text...)
	c.Columns[column].EndString()
}
