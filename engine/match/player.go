package match

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/searcher"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/internal/sys/stage"
	"github.com/chessmill/chessmill/model/quantised"
)

// A Player is an engine and what to call it.
type Player struct {
	// Name, if empty, is that of Network or of the engine. A key of
	// [builtin.Evaluations] also chooses the built-in engine's evaluation.
	Name   string
	Engine searcher.Config
	// Network is the checkpoint that the built-in engine plays with, if any.
	Network string
	// Limits, if any is set, take the place of those in Options.
	Limits Limits
}

// start starts n of the player's engines, and names the player.
func (p *Player) start(ctx context.Context, n int) (pool searcher.Pool, err error) {
	config := p.Engine
	if p.Network != "" {
		p.Name = cmp.Or(p.Name, pathname.Stored(p.Network))
		net, err := quantised.LoadAny(p.Network)
		if err != nil {
			return nil, err
		}
		if net.Move != nil {
			config.BuiltIn.Policy = net
		} else if config.BuiltIn.Evaluation, err = search.Network(net); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Network, err)
		}
	} else if config.BuiltIn.Evaluation == nil {
		config.BuiltIn.Evaluation = builtin.Evaluations[p.Name]
	}
	if pool, err = searcher.StartPool(ctx, config, n); err == nil {
		p.Name = cmp.Or(p.Name, pool[0].Name())
	}
	return pool, err
}

// Files returns the player's program and networks. Some may be empty.
func (p *Player) Files() []string {
	program, _ := exec.LookPath(p.Engine.Program)
	files := []string{program, p.Network}
	for _, option := range p.Engine.Options {
		if searcher.NamesNetwork(option) {
			files = append(files, option.Value)
		}
	}
	return files
}

// fingerprint tells one program or network from another, whatever its file is called.
func (p *Player) fingerprint() (parts []any) {
	if p.Engine.Program == "" && p.Network == "" {
		parts = append(parts, p.Name)
	}
	for _, path := range p.Files() {
		parts = append(parts, stage.Digest(path))
	}
	return parts
}

var randomisingOption = regexp.MustCompile(`(?i)threads|book`)

// repeatable reports whether the player is sure to play the same moves each time.
// That cannot be known of a program.
func (p *Player) repeatable() bool {
	return p.Engine.Program == "" && p.Limits.MoveTime == 0 && p.Limits.Clock == 0 &&
		!slices.ContainsFunc(p.Engine.Options, func(o uci.Option) bool { return randomisingOption.MatchString(o.Name) })
}

// labeller describes the player, whose engine this is, for a dataset's manifest.
func (p *Player) labeller(engine searcher.Searcher) *dataset.Labeller {
	l := &dataset.Labeller{Engine: engine.Name(), Options: map[string]string{}, Limits: map[string]float64{
		"nodes": float64(p.Limits.Nodes), "soft_nodes": float64(p.Limits.SoftNodes), "depth": float64(p.Limits.Depth),
		"movetime": p.Limits.MoveTime.Seconds(), "clock": p.Limits.Clock.Seconds(), "increment": p.Limits.Increment.Seconds(),
	}}
	maps.DeleteFunc(l.Limits, func(_ string, limit float64) bool { return limit == 0 })
	for _, option := range engine.Settings() {
		l.Options[option.Name] = searcher.Recorded(option)
	}
	if p.Network != "" {
		l.Options["WeightsFile"] = searcher.DescribeNetwork(p.Network)
	} else if p.Engine.Program == "" && p.Name == builtin.Name && l.Options["EvalFile"] == "" {
		l.Options["WeightsFile"] = builtin.Describe()
	} else if p.Engine.Program == "" && p.Name != l.Engine {
		l.Options["Evaluation"] = p.Name
	}
	return l
}
