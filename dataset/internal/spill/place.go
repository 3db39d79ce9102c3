package spill

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/splithash"
	"github.com/chessmill/chessmill/internal/formats"
)

// PlaceChain returns the id and the section that a build by games gives a chain.
func PlaceChain(c *formats.Chain, s *dataset.Settings) (id int64, section uint8) {
	return chainID(c), placeOf(c.Tag(formats.SplitTag), &c.Start, c.Moves, s)
}

// PlaceRecord is PlaceChain for a record.
func PlaceRecord(r *formats.Record, s *dataset.Settings) (id int64, section uint8) {
	return recordID(r), placeOf(r.Game, &r.Position, nil, s)
}

func placeOf(group string, start *board.Position, moves []board.Move, s *dataset.Settings) uint8 {
	if group != "" {
		return sectionOf(splithash.Group(group), s)
	}
	return sectionOf(splithash.Line(start, moves), s)
}
