package collections

import "bytes"

// A rawGame is the trimmed lines of a game. Without moves it is a stray header.
type rawGame struct {
	tags, moves [][]byte
	place
}

// A place is where a line begins in a chunk; both numbers start at 0.
type place struct{ line, offset int }

// A scanner groups lines of PGN into games. It looks at little more than the
// first and last bytes of a line.
type scanner struct {
	found func(*rawGame) // the game is valid during the call
	// skipped, if set, is told of text between games that looks like a game.
	skipped func(place)
	game    rawGame
	gap     bool // a blank line came last

	// Blank lines part a header into blocks.
	block      int // index of the first tag of the latest block
	blockPlace place
	earlier    map[string]bool // names of the tags before it

	ending gameEnding
}

func isTagLine(line []byte) bool {
	return len(line) >= 2 && line[0] == '[' && line[len(line)-1] == ']'
}

// beginsGame says whether a line starts a game even in the middle of movetext.
func beginsGame(line []byte) bool { return isTagLine(line) && line[len(line)-2] == '"' }

// scan reads whole lines, and leaves the last game open.
func (s *scanner) scan(text []byte) {
	var at place
	for ; at.offset < len(text); at.line++ {
		length := bytes.IndexByte(text[at.offset:], '\n')
		line := trim(bareLine(text[at.offset : at.offset+length]))
		if len(line) > 0 {
			s.add(line, at)
		}
		s.gap = len(line) == 0
		at.offset += length + 1
	}
}

func (s *scanner) add(line []byte, at place) {
	g := &s.game
	if len(g.moves) > 0 {
		// The movetext is read for its result only in the rare case that a
		// blank line is followed by something other than the next game.
		if !beginsGame(line) && (!s.gap || !s.ending.reached(g.moves)) {
			g.moves = append(g.moves, line)
			return
		}
		s.finish()
	}
	switch {
	case isTagLine(line):
		s.addTag(line, at)
	case len(g.tags) > 0:
		g.moves = append(g.moves, line)
	case s.skipped != nil && (bytes.HasPrefix(line, []byte("1.")) || bytes.Contains(line, []byte(whiteTag))):
		s.skipped(at)
	}
}

func (s *scanner) addTag(line []byte, at place) {
	g := &s.game
	if len(g.tags) == 0 {
		g.place = at
	} else if s.gap {
		if s.earlier == nil {
			s.earlier = map[string]bool{}
		}
		for _, tag := range g.tags[s.block:] {
			s.earlier[string(tagName(tag))] = true
		}
		s.block, s.blockPlace = len(g.tags), at
	}
	if s.block > 0 && s.earlier[string(tagName(line))] {
		// The latest block of tags starts another game, so the earlier blocks were a header
		// without moves.
		block := g.tags[s.block:]
		g.tags = g.tags[:s.block]
		s.finish()
		g.tags, g.place = append(g.tags, block...), s.blockPlace
	}
	g.tags = append(g.tags, line)
}

// finish hands over the open game, if there is one.
func (s *scanner) finish() {
	g := &s.game
	if len(g.tags) > 0 {
		s.found(g)
	}
	g.tags, g.moves = g.tags[:0], g.moves[:0]
	s.block, s.earlier, s.ending = 0, nil, gameEnding{}
}

func tagName(line []byte) []byte {
	name, _, _ := bytes.Cut(line[1:len(line)-1], []byte{' '})
	return name
}

// cutBetweenGames is the cutter for PGN.
func cutBetweenGames(text []byte) int {
	// After a line that is not a tag, beginsGame is right whatever came before, so it is
	// safe to cut there.
	candidate := 0
	for end := len(text); end > 0; {
		start := bytes.LastIndexByte(text[:end-1], '\n') + 1
		switch line := trim(bareLine(text[start : end-1])); {
		case len(line) == 0:
		case beginsGame(line):
			candidate = start
		case candidate > 0 && !isTagLine(line):
			return candidate
		default:
			candidate = 0
		}
		end = start
	}
	s := scanner{found: func(*rawGame) {}}
	s.scan(text)
	if len(s.game.tags) > 0 {
		return s.game.offset
	}
	return len(text)
}
