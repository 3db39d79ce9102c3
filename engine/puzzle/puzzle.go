// Package puzzle holds a chess puzzle and its files: Lichess's CSV, and PGN.
package puzzle

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/pgn"
)

// A Puzzle is a move of the opponent's, the setup, and the line that punishes it.
type Puzzle struct {
	ID     string
	Before board.Position // the setup
	// Moves are the setup, and then the solver's moves with the replies between them.
	Moves  []board.Move
	Themes []string
	URL    string // of the game, or ""
	Rating int    // or 0

	// Game is nil for a puzzle that was read from a CSV. Otherwise its first
	// Played half-moves end with the setup.
	Game   *pgn.Game
	Played int
}

// Start returns the position that the solver faces.
func (p *Puzzle) Start() board.Position {
	start := p.Before
	start.Play(p.Moves[0])
	return start
}

// Solver returns the side that is to find the line.
func (p *Puzzle) Solver() board.Color { return p.Before.Turn().Other() }

// An Attempt is how the player fared who had a puzzle in a game.
type Attempt string

// A line is Found if the player kept to it for as long as the opponent did.
const (
	Found    Attempt = "found"
	Missed   Attempt = "missed"
	Unplayed Attempt = "unplayed" // the game ended with the setup, or is unknown
)

// Attempt compares the game with the line. For Missed it also returns the move
// that left the line, with its number.
func (p *Puzzle) Attempt() (attempt Attempt, instead string) {
	if p.Game == nil || p.Played == len(p.Game.Moves) {
		return Unplayed, ""
	}
	position, line := p.Start(), p.Moves[1:]
	for i, m := range p.Game.Moves[p.Played:] {
		if i == len(line) || m != line[i] && (i%2 == 1 || Mates(position, m)) {
			break
		}
		if m != line[i] {
			return Missed, Movetext(position, m)
		}
		position.Play(m)
	}
	return Found, ""
}

// Mates reports whether a move is checkmate.
func Mates(position board.Position, m board.Move) bool {
	position.Play(m)
	return position.InCheck() && !position.HasLegalMove()
}

// Movetext writes a line with its numbers, as in "23... Qh3+ 24. Kg1".
func Movetext(position board.Position, line ...board.Move) string {
	var words []string
	for i, m := range line {
		if turn := position.Turn(); turn == board.White || i == 0 {
			words = append(words, strconv.Itoa(position.MoveNumber())+[2]string{".", "..."}[turn])
		}
		words = append(words, position.SAN(m))
		position.Play(m)
	}
	return strings.Join(words, " ")
}

// WebAddress returns text as an http(s) address without a password, or nil.
func WebAddress(text string) *url.URL {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil
	}
	address.User = nil
	return address
}

var lichessGame = regexp.MustCompile(`^(/[0-9A-Za-z]{8})(/white|/black)?$`)

// GameURL returns the address of a game at the position that a solver faces, or "".
func GameURL(game *pgn.Game, start *board.Position) string {
	for _, tag := range [...]string{"GameURL", "LichessURL", "Link", "Site"} {
		address := WebAddress(game.Tag(tag))
		if address == nil {
			continue
		}
		// Only Lichess takes the side to view from in the path.
		if match := lichessGame.FindStringSubmatch(address.Path); match != nil && address.Host == "lichess.org" {
			address.Path, address.Fragment = match[1]+[2]string{"/black", ""}[start.Turn()], ""
		}
		if address.Fragment == "" {
			address.Fragment = strconv.Itoa(start.Ply())
		}
		return address.String()
	}
	return ""
}

// staleTags describe the whole game, so they are dropped from a puzzle.
var staleTags = []string{"plycount", "termination", "currentposition"}

// AppendPGN appends a puzzle that has a Game, as a game from the solver's
// position on, which is what programs for solving expect.
func (p *Puzzle) AppendPGN(dst []byte) []byte {
	game := pgn.Game{Start: p.Start(), Moves: p.Moves[1:]}
	game.Tags = slices.DeleteFunc(slices.Clone(p.Game.Tags), func(t pgn.Tag) bool {
		return slices.Contains(staleTags, strings.ToLower(t.Name))
	})
	for name, unknown := range map[string]string{"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?"} {
		if game.Tag(name) == "" {
			game.SetTag(name, unknown)
		}
	}
	attempt, instead := p.Attempt()
	game.SetTag("PuzzleId", p.ID)
	game.SetTag("Themes", strings.Join(p.Themes, " "))
	game.SetTag("LastMove", Movetext(p.Before, p.Moves[0]))
	game.SetTag("InGame", strings.TrimSpace(string(attempt)+" "+instead))
	for _, position := range game.Positions() {
		game.Result = position.Outcome()
	}
	return game.AppendPGN(dst, nil)
}
