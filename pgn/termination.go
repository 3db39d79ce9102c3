package pgn

import (
	"bytes"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn/pgntext"
)

// detailsTag names the tag that says more exactly than Termination how a game ended.
// TCEC and chessmill's matches write it.
const detailsTag = "TerminationDetails"

// PlayedResult is the result to learn from. It is board.NoResult for a game that
// was abandoned or never finished, or that was lost by a breach of the rules or an
// engine's failure, and otherwise Result. A loss on time counts as played.
//
// It goes by the tags Termination and TerminationDetails. The reader sets the
// latter if only the game's closing comment tells of such an ending.
func (g *Game) PlayedResult() board.Result {
	if g.endsUnplayed() {
		return board.NoResult
	}
	return g.Result
}

// DecidedByClock reports whether a player ran out of time, by the same tags as PlayedResult.
func (g *Game) DecidedByClock() bool {
	var buffer [maxEnding]byte
	for _, tag := range [...]string{"Termination", detailsTag} {
		text := appendFolded(buffer[:0], g.Tag(tag))
		for _, phrase := range [...]string{"time forfeit", " on time", "timeout vs", "by timeout", "out of time", "outoftime"} {
			if bytes.Contains(text, []byte(phrase)) {
				return true
			}
		}
	}
	return false
}

func (g *Game) endsUnplayed() bool {
	return isUnplayed(g.Tag("Termination")) || isUnplayed(g.Tag(detailsTag))
}

var unplayedWords = []string{
	"abandon", "abort", "unterminated", "left the game", "death", "emergency",
	"infraction", "illegal", "cheat", "stall", "disconnect", "crash",
}

func isUnplayed(termination string) bool {
	if termination == "" || termination == "Normal" {
		return false
	}
	if i := strings.LastIndex(termination, " won "); i >= 0 {
		termination = termination[i:] // Chess.com begins with the winner's name, which may hold any word
	}
	var buffer [maxEnding]byte
	text := appendFolded(buffer[:0], termination)
	for _, word := range unplayedWords {
		if bytes.Contains(text, []byte(word)) {
			return true
		}
	}
	return false
}

// closingRemarks are what servers and match runners write after the last move.
// They are whole phrases, as an annotator too may write "abandons" or "crashes".
var closingRemarks = []struct{ phrase, ending string }{
	{"makes an illegal move", "illegal move"},    // cutechess, fastchess
	{"connection stalls", "stalled connection"},  // the same
	{"white disconnects", "disconnection"},       // the same
	{"black disconnects", "disconnection"},       // the same
	{"invalid result claim", "rules infraction"}, // cutechess
	{"illegal move!", "illegal move"},            // Arena
	{"illegal engine move", "illegal move"},      // Polyglot
	{"due to invalid move", "illegal move"},      // XBoard
	{"due to illegal move", "illegal move"},
	{"false draw claim", "rules infraction"},         // XBoard
	{"false win claim", "rules infraction"},          // XBoard
	{"false illegal-move claim", "rules infraction"}, // XBoard
	{"exited unexpectedly", "crash"},                 // XBoard
	{"engine crash", "crash"},
	{"white crashed", "crash"},
	{"black crashed", "crash"},
	{"left the game", "abandoned"},         // Lichess
	{"cheat detected", "rules infraction"}, // Lichess
	{"game abandoned", "abandoned"},        // Chess.com
	{"by disconnection", "disconnection"},  // FICS
}

// readEnding looks in the comments after the last move for an ending such as a crash
// or a disconnection. It copies that to a tag, which survives where comments are
// dropped.
func (g *Game) readEnding(text []byte, comments []pgntext.Comment, plies int) {
	var buffer [maxEnding]byte
	for i := len(comments) - 1; i >= 0 && int(comments[i].Words) == plies; i-- {
		comment := trimLeft(text[comments[i].Start:comments[i].End])
		if hasPrefix(comment, "[%") {
			comment = trimLeft(comment[bytes.LastIndexByte(comment, ']')+1:])
		}
		if len(comment) == 0 {
			continue
		}
		folded := appendFolded(buffer[:0], view(comment))
		for _, remark := range closingRemarks {
			if bytes.Contains(folded, []byte(remark.phrase)) && !g.endsUnplayed() {
				g.SetTag(detailsTag, remark.ending)
			}
		}
	}
}

// maxEnding is how many bytes at the end of a tag or comment are searched.
const maxEnding = 128

// appendFolded appends the end of text in lower case, with one space for each run
// of spaces and line breaks.
func appendFolded(dst []byte, text string) []byte {
	for _, c := range []byte(text[max(len(text)-maxEnding, 0):]) {
		switch {
		case c-'A' < 26:
			dst = append(dst, c|0x20)
		case c > ' ':
			dst = append(dst, c)
		case len(dst) > 0 && dst[len(dst)-1] != ' ':
			dst = append(dst, ' ')
		}
	}
	return dst
}
