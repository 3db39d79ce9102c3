package encode

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
)

var specTokens = definition{
	name: "tokens",
	about: "It is searchless_chess's input: the FEN as the side to move, 64 squares from a8, four castling letters, the en passant square " +
		"and the two counters. A token is its character's place in `" + characters + "`.",
	shape: []int{77},
	size:  77,
	moves: newMoveTable(searchlessMoves(), false),
	published: &published{
		stored: 77, check: checkCounters, compose: composeTokens, board: boardOfTokens,
		expand: func(tensor []uint8, stored []byte) { copy(tensor, stored) },
	},
}

const (
	characters   = "0123456789abcdefghpnrkqPBNRQKw."
	pieceLetters = "PNBRQKpnbrqk"
	padding      = byte(len(characters) - 1)
)

var tokenOf = func() (tokens [128]byte) {
	for token, character := range characters {
		tokens[character] = byte(token)
	}
	return tokens
}()

func checkCounters(halfmoveClock, ply int) error {
	if number := ply/2 + 1; max(halfmoveClock, number) > 999 {
		return fmt.Errorf("the spec tokens holds counters up to 999, not a half-move clock of %d at move %d", halfmoveClock, number)
	}
	return nil
}

func composeTokens(stored []byte, m *Moment) {
	for i := range 77 {
		stored[i] = padding
	}
	stored[0] = tokenOf["wb"[m.Turn()]]
	for piece, plane := range m.Board {
		for b := board.Bitboard(plane); b != 0; b &= b - 1 {
			stored[1+b.First().Flip()] = tokenOf[pieceLetters[piece]]
		}
	}
	castling := stored[65:65:69]
	for right, letter := range "KQkq" {
		if m.Castling>>right&1 != 0 {
			castling = append(castling, tokenOf[letter])
		}
	}
	if target := board.Square(m.EnPassant); target != 0 {
		stored[69], stored[70] = tokenOf['a'+target.File()], tokenOf['1'+target.Rank()]
	}
	var digits [20]byte
	for field, counter := range [...]int{m.HalfmoveClock, m.Ply/2 + 1} {
		for i, digit := range strconv.AppendInt(digits[:0], int64(counter), 10) {
			stored[71+3*field+i] = tokenOf[digit]
		}
	}
}

func boardOfTokens(stored []byte) (planes Planes, ok bool) {
	for i, token := range stored[1:65] {
		if token == padding {
			continue
		}
		piece := strings.IndexByte(pieceLetters, characters[min(token, padding)])
		if piece < 0 {
			return planes, false
		}
		planes[piece] |= uint64(board.Square(i).Flip().Bit())
	}
	return planes, true
}

func searchlessMoves() (names []string) {
	for from := range board.NoSquare {
		names = appendMoves(appendMoves(names, from, queenTargets(from)), from, knightTargets(from))
	}
	sideways := []int{0, -1, 1}
	return appendPromotions(appendPromotions(names, 1, 0, sideways, "qrbn"), 6, 7, sideways, "qrbn")
}
