package play

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/board"
)

// ask prompts until the person gives a legal move. It returns io.EOF at the end
// of the input.
func (t *table) ask(ctx context.Context) (board.Move, error) {
	for t.err == nil {
		prompt := "Your move (such as e2 e4, e2e4 or Nf3): "
		if !t.Terminal {
			prompt += "\n" // nothing echoes the answer's line end
		}
		t.write(t.Prompts, prompt)
		line, err := t.readLine(ctx)
		if err != nil {
			if t.Terminal {
				t.write(t.Prompts, "\n")
			}
			return board.NoMove, err
		}
		move, err := parseMove(&t.position, line)
		if err == nil || errors.Is(err, errResigns) {
			return move, err
		}
		t.write(t.Screen, fmt.Sprintf("Invalid input: %v\n", err))
	}
	return board.NoMove, t.err
}

// readLine gives up when ctx ends, although the read itself goes on.
func (t *table) readLine(ctx context.Context) (string, error) {
	type answer struct {
		line string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		line, err := t.input.ReadString('\n')
		if line != "" {
			err = nil
		}
		answered <- answer{line, err}
	}()
	select {
	case a := <-answered:
		return a.line, a.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

var uciShape = regexp.MustCompile(`^([a-h][1-8])([a-h][1-8])([nbrq]?)$`)

// parseMove reads "e2 e4", "e7 e8 n", UCI or SAN, or "resign".
func parseMove(p *board.Position, line string) (board.Move, error) {
	line = strings.TrimSpace(line)
	switch words := strings.Fields(strings.ToLower(line)); {
	case len(words) == 2:
		return moveBetween(p, words[0], words[1], "")
	case len(words) == 3:
		return moveBetween(p, words[0], words[1], words[2])
	case len(words) != 1:
		return board.NoMove, fmt.Errorf("%d words are no move; give two squares, as in e2 e4", len(words))
	case words[0] == "resign":
		return board.NoMove, errResigns
	case uciShape.MatchString(words[0]):
		parts := uciShape.FindStringSubmatch(words[0])
		return moveBetween(p, parts[1], parts[2], parts[3])
	}
	move, err := p.ParseSAN([]byte(line))
	if err != nil { // perhaps the piece's letter was typed small
		if capital, failed := p.ParseSAN([]byte(strings.ToUpper(line[:1]) + line[1:])); failed == nil {
			return capital, nil
		}
		return board.NoMove, fmt.Errorf("%.20q: %w", line, err)
	}
	return move, nil
}

var promotions = map[string]board.Role{"n": board.Knight, "b": board.Bishop, "r": board.Rook, "q": board.Queen}

func moveBetween(p *board.Position, fromName, toName, promotionName string) (board.Move, error) {
	var squares [2]board.Square
	for i, name := range []string{fromName, toName} {
		var ok bool
		squares[i], ok = board.ParseSquare(name)
		if !ok {
			return board.NoMove, fmt.Errorf("%.20q is not a square", name)
		}
	}
	from, to := squares[0], squares[1]
	if !p.ByColor(p.Turn()).Has(from) {
		return board.NoMove, fmt.Errorf("you have no piece on %s", from)
	}
	promotes := p.RoleAt(from) == board.Pawn && (to.Rank() == 0 || to.Rank() == 7)
	promotion, named := promotions[promotionName]
	switch {
	case promotionName != "" && (!named || !promotes):
		return board.NoMove, errors.New("a third word is only for a pawn that promotes: n, b, r or q")
	case !promotes:
		promotion = board.NoRole
	case !named:
		promotion = board.Queen
	}
	if move, legal := p.FindMove(from, to, promotion); legal {
		return move, nil
	}
	return board.NoMove, fmt.Errorf("%s to %s is an illegal move", from, to)
}
