package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/engine/builtin"
	"github.com/chessmill/chessmill/engine/play"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/pgn"
)

type playFlags struct {
	play.Options
	mode, player, fen    string
	evaluation, model    string
	seed                 int64
	logFolder, logSuffix string
	noLog                bool
	pgnPath              string
	force                bool
	person               personFlags
}

var playEvaluations = map[string]*play.Mobility{"move-distance": play.MoveDistance, "moves": play.Moves}

func newPlayCommand(a *app) *cobra.Command {
	f := playFlags{Options: play.Options{Depth: 3}, mode: "cli", player: "1", evaluation: "move-distance"}
	cmd := &cobra.Command{
		Use:   "play",
		Short: "Play a game against the engine, or watch it play itself",
		Long: `Play a game against the engine, or watch it play itself.

Type a move as two squares (e2 e4, e7 e8 n), as UCI (e2e4) or as SAN (Nf3), or
type "resign". Without --model, the engine values only how freely pieces move.`,
		Example: `  chessmill play
  chessmill play --model runs/001/best.safetensors --depth 8 --player 2 --pgn game.pgn
  chessmill play --model runs/002/best.safetensors --elo 1500
  chessmill play -m auto -e moves -s 5 --max-moves 40`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(a, cmd) },
	}
	flags := cmd.Flags()
	flags.VarP((*positive)(&f.Depth), "depth", "d", "half-moves to search")
	flags.VarP(choice[string]{&f.mode, []string{"cli", "auto"}}, "mode", "m", "cli: you play one side; auto: the engine plays both")
	flags.VarP(choice[string]{&f.player, []string{"1", "2"}}, "player", "p", "your side: 1 is White, 2 is Black")
	flags.StringVarP(&f.fen, "fen", "f", "", "position to start from, as `FEN`")
	flags.VarP(choice[string]{&f.evaluation, []string{"move-distance", "moves"}}, "eval-algorithm", "e", "count moves by their nearness to the enemy king, or all alike")
	flags.StringVar(&f.model, "model", "", "checkpoint `file` of a network to play instead")
	f.person.add(flags, "for a network with a move head: the `rating` at which it plays (default unknown)")
	flags.IntVarP(&f.ResignBelow, "resign-threshold", "r", -50, "the engine resigns below this value; -1000000 is never")
	flags.IntVar(&f.MaxPlies, "max-moves", 0, "stop after this many half-moves; also --max (default no limit)")
	flags.Int64VarP(&f.seed, "seed", "s", 0, "choose among equally good moves at random, from this seed")
	flags.StringVar(&f.logFolder, "log-folder", "logs", "`folder` for the log")
	flags.StringVar(&f.logSuffix, "log-filename-suffix", "game.log", "end of the log's `name`, after the date and time")
	flags.BoolVar(&f.noLog, "disable-logs", false, "write no log file")
	flags.StringVar(&f.pgnPath, "pgn", "", "save the game to this `file`, finished or not")
	flags.BoolVar(&f.force, "force", false, "replace the --pgn file if it exists")
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "max" {
			return "max-moves"
		}
		return pflag.NormalizedName(name)
	})
	return cmd
}

func (f *playFlags) run(a *app, cmd *cobra.Command) error {
	if err := f.setUpGame(cmd.Flags()); err != nil {
		return err
	}
	f.setUpScreen(a)
	var saved *output.File
	if f.pgnPath != "" { // opened now, so that a wrong path does not cost a game
		target := a.target(f.pgnPath, ".pgn", f.force)
		err := target.Check()
		if err == nil {
			saved, err = target.Create()
		}
		if err != nil {
			return err
		}
		defer saved.Discard()
	}
	if !f.noLog {
		log, err := f.createLog()
		if err != nil {
			return fmt.Errorf("%w; choose another --log-folder, or use --disable-logs", err)
		}
		defer log.Close()
		f.Log = log
	}

	game, ending, err := play.Run(cmd.Context(), f.Options)
	f.addTags(game)
	if saved != nil {
		_, saveErr := saved.Write(game.AppendPGN(nil, nil))
		if saveErr == nil {
			saveErr = saved.Commit()
		}
		err = errors.Join(err, saveErr)
	}
	if err != nil || !a.json {
		return err
	}
	moves := make([]string, len(game.Moves))
	for i, move := range game.Moves {
		moves[i] = move.UCI(game.Start.Chess960())
	}
	return a.result(map[string]any{"fen": game.Start.FEN(), "moves": moves, "result": game.Result.String(), "ending": ending}, nil)
}

func (f *playFlags) setUpGame(flags *pflag.FlagSet) (err error) {
	if f.MaxPlies < 0 {
		return usagef("--max-moves cannot be negative")
	}
	if !flags.Changed("max-moves") {
		f.MaxPlies = -1
	}
	if flags.Changed("seed") {
		f.Seed = &f.seed
	}
	if f.mode == "cli" {
		f.Person = [2]bool{f.player == "1", f.player == "2"}
	}
	f.Start, err = typedPosition(f.fen)
	if err != nil {
		return err
	}
	person, err := f.person.solePlayer(f.model)
	if err != nil {
		return err
	} else if person.Network != nil {
		if person.Seed = rand.Uint64(); f.Seed != nil {
			person.Seed = uint64(f.seed)
		}
		f.Engine, f.Depth = play.Person(person), 0
		return nil
	}
	if f.model == "" {
		f.Engine = play.Minimax(playEvaluations[f.evaluation])
		return nil
	}
	network := builtin.Evaluation
	if f.model != builtin.Name {
		network, err = search.LoadNetwork(f.model)
	}
	if err == nil {
		f.Engine = play.Searcher(network)
	}
	return err
}

func (f *playFlags) setUpScreen(a *app) {
	f.Input, f.Prompts, f.Screen = a.stdin, a.stderr, a.stdout
	if a.json {
		f.Screen = a.stderr
	}
	f.Terminal = isTerminal(f.Screen)
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" // it would print the codes
	f.Color = f.Terminal && !oldConsole && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// createLog names the log for the first second that has none yet.
func (f *playFlags) createLog() (*os.File, error) {
	if err := os.MkdirAll(filepath.Clean(f.logFolder), 0o777); err != nil {
		return nil, err
	}
	for at := time.Now(); ; at = at.Add(time.Second) {
		path := filepath.Join(f.logFolder, at.Format("060102_150405")+"_"+filepath.Base(f.logSuffix))
		log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return log, err
		}
	}
}

func (f *playFlags) addTags(game *pgn.Game) {
	engine := fmt.Sprintf("chessmill (%s, depth %d)", f.evaluation, f.Depth)
	if elo := f.person.elo[0]; elo > 0 {
		engine = fmt.Sprintf("chessmill (%s, Elo %d)", filepath.Base(f.model), elo)
	} else if f.model != "" {
		engine = fmt.Sprintf("chessmill (%s, depth %d)", filepath.Base(f.model), f.Depth)
	}
	names := map[bool]string{true: "Player", false: engine}
	game.Tags = []pgn.Tag{
		{Name: "Event", Value: "Casual game"}, {Name: "Site", Value: "?"},
		{Name: "Date", Value: time.Now().Format("2006.01.02")}, {Name: "Round", Value: "-"},
		{Name: "White", Value: names[f.Person[0]]}, {Name: "Black", Value: names[f.Person[1]]},
	}
}
