package cli

import (
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/formats/collections"
)

type pgn2lineFlags struct {
	collections.Options
	input                        lineFlags
	withPGN                      bool
	whitelist, blacklist, fixups string
}

func newPGN2LineCommand(a *app) *cobra.Command {
	var f pgn2lineFlags
	var paths []string
	cmd := &cobra.Command{
		Use:   "pgn2line [flags] INPUT OUTPUT",
		Short: "Write games one to a line, sorted by tournament, without duplicates",
		Long: `Write games one to a line (.lpgn), sorted by tournament, without duplicates.

INPUT is a PGN file, compressed or not, a folder, or - for standard input.
OUTPUT may be - for standard output.
Lists of tournaments have lines like "2021 Harbour Open@Port Elm".`,
		Example: `  chessmill pgn2line games.pgn.zst games.lpgn
  chessmill pgn2line -d -z -p +y 2018 -y2019 downloads/ recent.lpgn
  chessmill pgn2line -l -f fixups.txt --memory 512MiB files.txt all.lpgn`,
		Args: func(cmd *cobra.Command, args []string) (err error) {
			if paths, err = takePlusYear(cmd, args); err != nil {
				return err
			}
			return lineToolArgs("INPUT OUTPUT")(cmd, paths)
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(a, cmd, paths[0], paths[1]) },
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.input.Listed, "list", "l", false, "INPUT lists the files to read, one a line")
	flags.BoolVarP(&f.DropEmpty, "skip-empty", "z", false, "drop games without moves, except byes")
	flags.BoolVarP(&f.DropByes, "skip-empty-and-byes", "Z", false, "drop games without moves, byes too")
	flags.BoolVarP(&f.SameMoves, "dedupe-moves", "d", false, "of games that differ only in notes or minor tags, keep the longest")
	flags.BoolVarP(&f.Reverse, "reverse", "r", false, "put the newest tournaments and days first")
	flags.BoolVarP(&f.Unsorted, "no-sort", "n", false, "keep the input's order and its duplicates")
	flags.BoolVarP(&f.withPGN, "pgn", "p", false, "also write the result as PGN, to OUTPUT.pgn")
	flags.VarP((*yearBound)(&f.MaxYear), "max-year", "y", "keep games of this year or earlier")
	flags.Var((*yearBound)(&f.MinYear), "min-year", "keep games of this year or later; also typed +y")
	flags.StringVarP(&f.whitelist, "whitelist", "w", "", "keep only the tournaments listed in this `file`")
	flags.StringVarP(&f.blacklist, "blacklist", "b", "", "drop the tournaments listed in this `file`")
	flags.StringVarP(&f.fixups, "fixups", "f", "", "rename tournaments and players by this `file` of pairs of lines")
	flags.BoolVarP(&f.OnlyFixed, "both-fixed", "2", false, "keep only games in which a fixup matched both players")
	lineSortFlags(cmd, &f.input)
	lineForceFlag(cmd, &f.input)
	return cmd
}

// takePlusYear sets --min-year from "+y N" or "+yN", and returns the other arguments.
func takePlusYear(cmd *cobra.Command, args []string) (rest []string, err error) {
	for i := 0; i < len(args); i++ {
		year, isFlag := strings.CutPrefix(args[i], "+y")
		if !isFlag {
			rest = append(rest, args[i])
			continue
		}
		if year == "" && i+1 < len(args) {
			i++
			year = args[i]
		}
		if cmd.Flags().Set("min-year", year) != nil {
			return nil, usagef("invalid argument %q for +y: %w", year, errYearBound)
		}
	}
	return rest, nil
}

type yearBound int

var errYearBound = errors.New("give a year other than 0")

func (y *yearBound) String() string { return strconv.Itoa(int(*y)) }
func (y *yearBound) Type() string   { return "YEAR" }

func (y *yearBound) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n == 0 {
		return errYearBound
	}
	*y = yearBound(n)
	return nil
}

func (f *pgn2lineFlags) run(a *app, cmd *cobra.Command, input, output string) error {
	switch {
	case f.whitelist != "" && f.blacklist != "":
		return usagef("give a whitelist (-w) or a blacklist (-b), not both")
	case f.withPGN && !isFileOutput(output):
		return usagef("-p writes OUTPUT.pgn, so OUTPUT must be a file")
	}
	if err := f.readLists(); err != nil {
		return err
	}
	if f.OnlyFixed && !f.Fixups.RenamesPlayers() {
		return usagef("-2 would keep no game, since no fixup (-f) renames a player")
	}
	job, err := a.startLineJob(f.input, input, output, ".lpgn")
	if err != nil {
		return err
	}
	defer job.discard()
	if err := f.addSideFiles(job, output); err != nil {
		return err
	}
	sum, err := collections.FromPGN(cmd.Context(), job.out, job.input, f.Options)
	counts := map[string]any{
		"read": sum.Read, "written": sum.Written, "duplicates": sum.Duplicates, "filtered": sum.Filtered, "no_movetext": sum.NoMovetext,
	}
	if failure := job.finish(err, counts); failure != nil || err != nil || a.json {
		return failure
	}
	a.notef("%s of %s games written; dropped: %s duplicate, %s filtered, %s without movetext",
		thousands(sum.Written), thousands(sum.Read), thousands(sum.Duplicates), thousands(sum.Filtered), thousands(sum.NoMovetext))
	return nil
}

func (f *pgn2lineFlags) readLists() (err error) {
	if f.whitelist != "" {
		f.Keep, err = collections.ReadList(f.whitelist)
	} else if f.blacklist != "" {
		f.Drop, err = collections.ReadList(f.blacklist)
	}
	if f.fixups != "" && err == nil {
		f.Fixups, err = collections.ReadFixups(f.fixups)
	}
	return err
}

// addSideFiles opens the files that are named after the output.
func (f *pgn2lineFlags) addSideFiles(job *lineJob, output string) (err error) {
	add := func(wanted bool, w *io.Writer, path, format string) {
		if wanted && err == nil && isFileOutput(output) {
			*w, err = job.create(path, format)
		}
	}
	add(f.withPGN, &f.PGN, output+".pgn", ".pgn")
	add(f.SameMoves && !f.Unsorted, &f.CopyLog, filepath.Join(filepath.Dir(output), "dedup-"+filepath.Base(output)), ".lpgn")
	add(f.Fixups.RenamesPlayers(), &f.FixupLog, output+"-name-fixups.txt", ".txt")
	return err
}
