package inplace

import (
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/formats"
)

const (
	// segmentRows is how many rows end a segment of chains.
	segmentRows = 4096
	// mostParts bounds the index of a file whose games are single positions.
	mostParts  = 32
	multiplier = 0x9E3779B97F4A7C15 // of the checksums
)

// A segment is a span of a file, with what the first pass found in it.
type segment struct {
	formats.Span
	file   int32
	games  int32 // the entries that gave rows
	splits [spill.Games]tally
	// parts lets a split be read without decoding the others' games. It is nil if they are too mixed.
	parts []part
}

// A tally is what a segment has of one split.
type tally struct {
	entries  int32 // chains or records that passed the filters on games
	rows     int32
	checksum uint64 // of the entries' ids, which cover their labels
}

// A part is neighbouring games of one split. Its offsets count from the segment's start.
type part struct {
	start, end, blockEnd int32
	section              uint8
}

func (t *tally) add(id int64) {
	t.entries, t.checksum = t.entries+1, t.checksum*multiplier+uint64(id)
}

// join gives t the checksum that adding the next tally's ids would.
func (t *tally) join(next tally) {
	for range next.entries {
		t.checksum *= multiplier
	}
	t.checksum += next.checksum
}

func (s *segment) rows() int32 {
	return s.splits[spill.Train].rows + s.splits[spill.Val].rows + s.splits[spill.Test].rows
}

// size returns the rows in a section, or the games.
func (s *segment) size(section int) int {
	if section == spill.Games {
		return int(s.games)
	}
	return int(s.splits[section].rows)
}

// extend adds the span of a chain, which neighbouring chains may share.
func (s *segment) extend(span formats.Span, section uint8) {
	s.End = span.End
	next := part{int32(span.Start - s.Start), int32(span.End - s.Start), int32(max(span.BlockEnd-s.Start, 0)), section}
	if n := len(s.parts); n > 0 && s.parts[n-1].section == section && s.parts[n-1].end >= next.start {
		s.parts[n-1].end = next.end
	} else if n <= mostParts {
		s.parts = append(s.parts, next)
	}
}

// appendSpans appends the spans that hold all of a split's entries.
func (s *segment) appendSpans(spans []formats.Span, section int) []formats.Span {
	if s.parts == nil {
		return append(spans, s.Span)
	}
	for _, p := range s.parts {
		if int(p.section) == section {
			spans = append(spans, formats.Span{Start: s.Start + int64(p.start), End: s.Start + int64(p.end), BlockEnd: s.Start + int64(p.blockEnd)})
		}
	}
	return spans
}
