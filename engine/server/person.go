package server

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/engine/policy"
	"github.com/chessmill/chessmill/engine/search"
)

// mostElo bounds UCI_Elo until a network says which ratings it knows.
const mostElo = 4000

// A person is how the engine plays if its network has a move head.
type person struct {
	policy.Player      // its Network is nil otherwise
	unlimited     bool // UCI_LimitStrength is off, so the network is not told Elo
	switched      bool // UCI_LimitStrength has been set, which UCI_Elo does otherwise
}

// declarePerson lists the options for any network, since a GUI asks before it sets EvalFile.
// Only UCI_LimitStrength may go unlisted, as it would promise that the search can be weakened.
func (e *Engine) declarePerson() error {
	p := &e.person
	temperature := stringOption("Temperature", cmp.Or(e.options.Temperature, "auto"), func(value string) error {
		t, err := strconv.ParseFloat(value, 64)
		if strings.EqualFold(value, "auto") {
			t = policy.Auto
		} else if err != nil || !(t >= 0 && t <= policy.MaxTemperature) {
			return fmt.Errorf("%.20q is neither auto nor a number from 0 to %d", value, policy.MaxTemperature)
		}
		p.Temperature = t
		return nil
	})
	setElo := func(elo int) {
		if p.Elo = elo; !p.switched {
			p.unlimited = elo == 0
		}
	}
	limit := check("UCI_LimitStrength", e.options.Elo > 0, func(on bool) { p.unlimited, p.switched = !on, true })
	lowest, highest, rated := 0, mostElo, false
	if p.Network != nil {
		lowest, highest, rated = p.Network.RatingRange()
	}
	if p.Elo, p.unlimited = cmp.Or(e.options.Elo, min(max(1500, lowest), highest)), e.options.Elo == 0; !rated {
		lowest, highest, p.Elo, limit.unlisted = 0, mostElo, 0, true
	}
	e.declared = append(e.declared, limit, spin("UCI_Elo", p.Elo, lowest, highest, setElo), temperature)
	return temperature.set(temperature.initial)
}

// CheckSearch reports that there is no search, if the network has a move head.
func (e *Engine) CheckSearch() error {
	if e.person.Network != nil {
		return search.ErrMoveHead
	}
	return nil
}

// CheckElo reports why UCI_Elo is not heeded, if it is set.
func (e *Engine) CheckElo() error {
	switch p := &e.person; {
	case p.unlimited || p.Elo == 0:
		return nil
	case p.Network == nil:
		return errors.New("only a network with a move head plays at a rating")
	default:
		return p.Network.CheckRating(p.Elo)
	}
}

// player returns one that is told a rating only if the network knows that.
func (e *Engine) player() policy.Player {
	player := e.person.Player
	if e.person.unlimited || e.CheckElo() != nil {
		player.Elo = 0
	}
	return player
}
