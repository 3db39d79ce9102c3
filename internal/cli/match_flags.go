package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/engine/builtin"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/engine/match"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/output"
)

// matchFlags are what match and selfplay share.
type matchFlags struct {
	options          match.Options
	nodes, softNodes int
	moveTime, clock  string
	out              string
	engineOptions    []string
	force            bool
}

const matchDefaultNodes = 10000

func (m *matchFlags) add(cmd *cobra.Command, out string) {
	f, o := cmd.Flags(), &m.options
	o.Games, o.Workers, o.Openings.BookPlies = 100, runtime.GOMAXPROCS(0), 16
	f.Var((*positive)(&o.Games), "games", "games to play; with --sprt there is no limit unless this is given")
	f.Var((*threadCount)(&o.Workers), "workers", "games to play at once")
	f.Lookup("workers").DefValue = "every core"
	f.Var((*positive)(&m.nodes), "nodes", fmt.Sprintf("nodes for each move (%d if there is no other limit)", matchDefaultNodes))
	f.Var((*positive)(&m.softNodes), "soft-nodes", "nodes after which no deeper iteration is begun; --nodes is then the hard limit (default: 20 times this)")
	f.Var((*positive)(&o.Limits.Depth), "depth", "depth for each move")
	f.StringVar(&m.moveTime, "movetime", "", "`seconds` for each move")
	f.StringVar(&m.clock, "tc", "", "time control in seconds, as `BASE+INCREMENT`, such as 10+0.1")
	f.BoolVar(&o.Adjudicate, "adjudicate", false, "end a game once both sides agree that it is won or dead level")
	f.Var(openingsFlag{&o.Openings}, "openings", "file of start positions (EPD, FEN) or of opening lines (PGN); or frc for Chess960, dfrc for double Chess960")
	f.StringVar(&o.Openings.BookFile, "book", "", "Polyglot or CTG `file` to draw opening moves from")
	f.Var((*positive)(&o.Openings.BookPlies), "book-plies", "half-moves to take from a book or an opening line at most")
	f.Var((*plyChoices)(&o.Openings.RandomPlies), "random-plies", "random half-moves after the opening, or a list such as 8,9 to draw from (default 8 without a file or a book)")
	f.Var((*positive)(&o.Openings.Margin), "opening-margin", "draw cheaper random openings, which may change the score by N centipawns, and may repeat")
	f.Uint64Var(&o.Openings.Seed, "seed", 1, "decides the openings, which differ between match and selfplay")
	f.StringArrayVar(&m.engineOptions, "option", nil, "UCI option of every engine, as `Name=Value`")
	f.StringVar(&m.out, "out", out, "`file` to write")
	f.BoolVar(&m.force, "force", false, "replace the file of --out")
}

// player sets up an engine named by a checkpoint, a plain evaluation or a program.
func (m *matchFlags) player(engine string, arguments, options []string) (p match.Player, err error) {
	p.Engine.Options, err = parseEngineOptions(slices.Concat(m.engineOptions, options))
	if err != nil {
		return p, err
	}
	p.Engine.BuiltIn.Name = builtinEngineName()
	switch {
	case engine == "":
		return p, usagef("an engine's name is empty; give a checkpoint, a UCI program, builtin, piece-square or material")
	case builtin.Evaluations[engine] != nil:
		p.Name = engine
	case strings.HasSuffix(strings.ToLower(engine), ".safetensors"):
		p.Network = engine
	default:
		p.Engine.Program, p.Engine.Args = engine, arguments
	}
	if len(arguments) > 0 && p.Engine.Program == "" {
		return p, usagef("%s is the built-in engine, which takes options but no arguments", engine)
	}
	return p, nil
}

// limits returns those of a player, whose own nodes and clock may be 0 and empty.
func (m *matchFlags) limits(nodes int, clock string) (match.Limits, error) {
	l := m.options.Limits
	var ok, incrementOK bool
	l.MoveTime, ok = parseSeconds(m.moveTime)
	if m.moveTime != "" && (!ok || l.MoveTime == 0) {
		return l, usagef("--movetime %s: give seconds, such as 0.1", m.moveTime)
	}
	clock = cmp.Or(clock, m.clock)
	base, increment, _ := strings.Cut(clock, "+")
	l.Increment, incrementOK = parseSeconds(cmp.Or(increment, "0"))
	l.Clock, ok = parseSeconds(base)
	if clock != "" && (!ok || !incrementOK || l.Clock == 0) {
		return l, usagef("--tc %s: give seconds for the game and for each move, such as 10+0.1", clock)
	}
	l.Nodes, l.SoftNodes = int64(cmp.Or(nodes, m.nodes)), int64(m.softNodes)
	if l.SoftNodes > 0 && l.MoveTime+l.Clock > 0 {
		return l, usagef("--soft-nodes does not go with a limit of time")
	}
	return cmp.Or(l, match.Limits{Nodes: matchDefaultNodes}), nil
}

// complete returns the options, with their output file and connected to the terminal.
func (m *matchFlags) complete(a *app, cmd *cobra.Command, players ...match.Player) (match.Options, error) {
	o := m.options
	v := &o.Openings
	if v.File == "" && v.BookFile == "" && !cmd.Flags().Changed("random-plies") {
		v.RandomPlies = []int{8}
	}
	o.Out = output.Target{Path: m.out, Format: ".pgn", Force: m.force, Inputs: []string{v.File, v.BookFile, o.Dataset, a.config.path}}
	if o.To != "" {
		o.Out.Format = feed.OutputOf(o.To).Ending
	}
	for _, p := range players {
		o.Out.Inputs = append(o.Out.Inputs, p.Files()...)
	}
	o.Note, o.Warn = func(text string) { a.notef("%s", text) }, func(text string) { a.warnf("%s", text) }
	o.Stdin, o.Fault, o.Progress = a.stdin, a.faultWarner(), a.progress.report
	return o, nil
}

// play has one player or two play, and prints the summary. If games for a PGN
// file are cut short, those that were finished are still saved and summed up.
func (m *matchFlags) play(a *app, cmd *cobra.Command, players []match.Player, show func(match.Summary) error) error {
	o, err := m.complete(a, cmd, players...)
	if err != nil {
		return err
	}
	var summary match.Summary
	if len(players) == 1 {
		summary, err = match.Selfplay(cmd.Context(), players[0], o)
	} else {
		summary, err = match.Run(cmd.Context(), players[0], players[1], o)
	}
	if summary.Games == 0 {
		return err
	}
	return errors.Join(show(summary), err)
}

// openingsFlag is a file, or the name of a variant.
type openingsFlag struct{ *match.Variety }

var variants = []string{"", "frc", "dfrc"}

func (f openingsFlag) Type() string   { return "file" }
func (f openingsFlag) String() string { return cmp.Or(f.File, variants[f.Chess960]) }

func (f openingsFlag) Set(text string) error {
	if f.File, f.Chess960 = text, max(slices.Index(variants, strings.ToLower(text)), 0); f.Chess960 > 0 {
		f.File = ""
	}
	return nil
}

// plyChoices are numbers of half-moves, with commas between them.
type plyChoices []int

func (p *plyChoices) Type() string { return "N" }

func (p *plyChoices) String() string {
	return cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(*p)), "[]"), " ", ","), "0")
}

func (p *plyChoices) Set(text string) error {
	const most = 100
	*p = nil
	for word := range strings.SplitSeq(text, ",") {
		plies, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || plies < 0 || plies > most {
			return fmt.Errorf("give numbers from 0 to %d", most)
		}
		*p = append(*p, plies)
	}
	return nil
}
