package dataset

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/chessmill/chessmill/dataset/internal/table"
)

// derive answers a request for what is worked out from a chunk.
func (s *server) derive(kind string, c Chunk) ([]byte, error) {
	switch kind {
	case "moves":
		return s.sequences(c)
	case "boards":
		err := s.Read(c, Board, &s.rows)
		return table.Bytes(s.rows.Board), err
	case "history":
		err := s.Read(c, History, &s.rows)
		return table.Bytes(s.rows.History), err
	}
	if err := s.Read(c, PositionColumns, &s.rows); err != nil {
		return nil, err
	}
	return s.applyRules(kind)
}

// readPositions reads the rows that follow a request into s.rows, one whole column after
// another. The boards are packed, and game_id is −1 where it is unknown.
func (s *server) readPositions(rows int) (err error) {
	const most = 1 << 16
	if rows > most {
		return fmt.Errorf("a request has at most %d rows", most)
	}
	b := &s.rows
	s.Dataset.rows.Select(b, uint32(PositionColumns), rows)
	b.Len = rows
	boards := table.Bytes(b.Board)
	if s.Spec.Published() {
		boards = b.Tensors
	}
	for _, column := range [][]byte{
		boards, table.Bytes(b.BlackToMove), table.Bytes(b.Castling), table.Bytes(b.Chess960),
		table.Bytes(b.EnPassant), table.Bytes(b.HalfmoveClock), table.Bytes(b.Ply), table.Bytes(b.GameID),
	} {
		if _, err := io.ReadFull(s.requests, column); err != nil {
			return err
		}
	}
	for i := 0; i < rows && s.Spec.Published() && err == nil; i++ {
		b.Board[i], err = s.Spec.Board(b.Tensors[i*s.Spec.StoredSize():])
	}
	return err
}

// applyRules returns the legal moves or the FENs of s.rows.
func (s *server) applyRules(kind string) ([]byte, error) {
	out, none := s.buffer[:0], make([]byte, (len(s.Spec.Moves())+7)/8)
	var indexes []int16
	for i := range s.rows.Len {
		p, err := s.Position(&s.rows, i)
		if err != nil {
			return nil, err
		} else if kind == "fen" {
			out = append(p.AppendFEN(out), '\n')
			continue
		}
		out, indexes = append(out, none...), s.AppendLegal(indexes[:0], &p)
		for _, index := range indexes {
			out[len(out)-len(none)+int(index/8)] |= 1 << (index % 8)
		}
	}
	s.buffer = out
	return out, nil
}

// sequences returns the moves of each game in a chunk of the games table as int16 indexes, and then −1.
func (s *server) sequences(c Chunk) ([]byte, error) {
	games, err := s.ReadGames(c)
	out := s.buffer[:0]
	for _, g := range games {
		turn := g.Start.Turn()
		for _, move := range g.Moves {
			out = binary.LittleEndian.AppendUint16(out, uint16(s.Spec.MoveIndex(move, g.Start.Chess960(), s.Flips(turn))))
			turn = turn.Other()
		}
		out = append(out, 0xff, 0xff)
	}
	s.buffer = out
	return out, err
}
