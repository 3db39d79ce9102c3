package spill

import (
	"cmp"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/splithash"
	"github.com/chessmill/chessmill/pgn"
)

// section returns the split of the game that was loaded last.
func (e *Expander) section() (section uint8, err error) {
	if e.Form.SplitBy == "player" {
		for _, name := range e.stored.players {
			if hash, known := splithash.Player(string(name)); known {
				section = max(section, sectionOf(hash, &e.Form.Settings))
			}
		}
	} else {
		section = sectionOf(cmp.Or(e.stored.group, splithash.Line(&e.game.Start, e.game.Moves)), &e.Form.Settings)
	}
	for dated, since := range [...]string{Val: e.Form.ValSince, Test: e.Form.TestSince} {
		if since == "" {
			continue
		}
		if e.since[dated] == nil {
			if e.since[dated], err = filter.New(filter.Options{Since: since}, 0); err != nil {
				return 0, err
			}
		}
		if e.since[dated].Game(&pgn.Game{Tags: []pgn.Tag{{Name: "Date", Value: string(e.stored.date)}}}) == "" {
			section = max(section, uint8(dated))
		}
	}
	return section, nil
}

// sectionOf returns the split of a hash: that of a main line, a group of games or a name.
func sectionOf(hash uint64, s *dataset.Settings) uint8 {
	switch place := float64(hash>>11) / (1 << 53); {
	case place < s.Test:
		return Test
	case place < s.Test+s.Val:
		return Val
	}
	return Train
}
