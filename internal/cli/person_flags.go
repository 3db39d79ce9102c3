package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/policy"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/model"
)

// ratingsFlag is one rating, or two with a comma between them. One stands for both.
type ratingsFlag [2]int

func (r *ratingsFlag) Type() string { return "N" }

func (r *ratingsFlag) String() string {
	if r[0] == 0 {
		return ""
	}
	return fmt.Sprint(r[0], ",", r[1])
}

func (r *ratingsFlag) Set(text string) error {
	first, second, two := strings.Cut(text, ",")
	if !two {
		second = first
	}
	for i, word := range []string{first, second} {
		var err error
		if r[i], err = strconv.Atoi(strings.TrimSpace(word)); err != nil || r[i] < 1 {
			return errors.New("give a rating such as 1500, or two such as 1500,1800")
		}
	}
	return nil
}

// personFlags say how a network with a move head plays.
type personFlags struct {
	flags       *pflag.FlagSet
	elo         ratingsFlag
	temperature float64
}

func (p *personFlags) add(flags *pflag.FlagSet, eloUsage string) {
	p.flags = flags
	flags.Var(&p.elo, "elo", eloUsage)
	p.temperature = policy.Auto
	flags.Var((*numberOrAuto)(&p.temperature), "temperature", "for a network with a move head: 0 plays the likeliest move, 1 draws each with its chance, and auto suits the rating")
}

func (p *personFlags) given() bool { return p.flags.Changed("elo") || p.flags.Changed("temperature") }

var errNoMoveHead = usagef("--elo and --temperature are for a network with a move head, such as train --arch human makes")

// player returns that of a checkpoint, with the first or the second rating. Its Network
// is nil if the checkpoint has no move head, or cannot be read, which is reported later.
func (p *personFlags) player(checkpoint string, side int) (player policy.Player, err error) {
	if !(p.temperature <= policy.MaxTemperature) {
		return player, usagef("--temperature is from 0 to %d", policy.MaxTemperature)
	}
	if net, _ := model.Load(checkpoint); net != nil && net.Move != nil {
		player = policy.Player{Network: net, Elo: p.elo[side], Temperature: p.temperature}
	}
	if player.Elo > 0 {
		if err := player.Network.CheckRating(player.Elo); err != nil {
			return player, fmt.Errorf("%s: %w", checkpoint, err)
		}
	}
	return player, nil
}

// solePlayer is player for a command that has one network.
func (p *personFlags) solePlayer(checkpoint string) (policy.Player, error) {
	player, err := p.player(checkpoint, 0)
	if err == nil && player.Network == nil && p.given() {
		if _, err := model.Load(checkpoint); err != nil && checkpoint != "" && checkpoint != builtin.Name {
			return player, err
		}
		return player, errNoMoveHead
	} else if p.elo[0] != p.elo[1] {
		return player, usagef("--elo takes one rating here")
	}
	return player, err
}

// options returns the UCI options that make the built-in engine such a player.
func (p *personFlags) options(player policy.Player) (options []uci.Option) {
	if player.Elo > 0 {
		options = append(options, uci.Option{Name: "UCI_Elo", Value: fmt.Sprint(player.Elo)})
	}
	if player.Network != nil && player.Temperature != policy.Auto {
		options = append(options, uci.Option{Name: "Temperature", Value: fmt.Sprint(player.Temperature)})
	}
	return options
}
