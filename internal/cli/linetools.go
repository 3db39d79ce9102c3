package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/formats/collections"
	"github.com/chessmill/chessmill/internal/sys/output"
)

func newLine2PGNCommand(a *app) *cobra.Command {
	var in lineFlags
	cmd := &cobra.Command{
		Use:   "line2pgn INPUT OUTPUT",
		Short: "Turn one game a line back into PGN",
		Example: `  chessmill line2pgn games.lpgn games.pgn
  grep 'Harbour Open' games.lpgn | chessmill line2pgn - harbour.pgn`,
		Args: lineToolArgs("INPUT OUTPUT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runLineTool(in, args, "games", ".pgn", func(w io.Writer, in collections.Input) (int64, error) {
				return collections.ToPGN(cmd.Context(), w, in)
			})
		},
	}
	threadsFlag(cmd, &in.Threads)
	lineForceFlag(cmd, &in)
	return cmd
}

func newTournamentsCommand(a *app) *cobra.Command {
	var in lineFlags
	var asList bool
	cmd := &cobra.Command{
		Use:   "tournaments [flags] INPUT [OUTPUT]",
		Short: "List the tournaments of a .lpgn file",
		Long:  "List the tournaments of a .lpgn file, to OUTPUT or else to standard output.",
		Example: `  chessmill tournaments games.lpgn
  chessmill tournaments -b games.lpgn whitelist.txt`,
		Args: lineToolArgs("INPUT [OUTPUT]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runLineTool(in, args, "tournaments", ".txt", func(w io.Writer, in collections.Input) (int64, error) {
				return collections.Tournaments(cmd.Context(), w, in, asList)
			})
		},
	}
	cmd.Flags().BoolVarP(&asList, "bare", "b", false, "print lines for a whitelist, blacklist or fixup file")
	lineForceFlag(cmd, &in)
	return cmd
}

func newPlayersCommand(a *app) *cobra.Command {
	var in lineFlags
	var opts collections.PlayerOptions
	cmd := &cobra.Command{
		Use:   "players [flags] INPUT [OUTPUT]",
		Short: "List the players of a PGN or .lpgn file",
		Long: `List the players of a PGN or .lpgn file, to OUTPUT or else to standard output.
"@ " marks a name without a comma.`,
		Example: `  chessmill players games.pgn.zst
  chessmill players -b -d games.lpgn spellings.txt`,
		Args: lineToolArgs("INPUT [OUTPUT]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runLineTool(in, args, "players", ".txt", func(w io.Writer, in collections.Input) (int64, error) {
				return collections.Players(cmd.Context(), w, in, opts)
			})
		},
	}
	cmd.Flags().BoolVarP(&opts.NamesOnly, "bare", "b", false, "leave out the numbers of games")
	cmd.Flags().BoolVarP(&opts.SharedSurnames, "same-surname", "d", false, "print only neighbours that share a surname")
	lineSortFlags(cmd, &in)
	lineForceFlag(cmd, &in)
	return cmd
}

func newWordsearchCommand(a *app) *cobra.Command {
	var in lineFlags
	var ignoreCase bool
	cmd := &cobra.Command{
		Use:   "wordsearch [flags] WORD INPUT [OUTPUT]",
		Short: "Copy the lines that hold a word",
		Long: `Copy the lines that hold a word, which may have spaces in it, to OUTPUT or else to standard output.

A word ends at a space, tab, comma, quote or @, but not at a hyphen.`,
		Example: `  chessmill wordsearch Carlsen games.lpgn carlsen.lpgn
  chessmill wordsearch -i 'wijk aan zee' games.lpgn | chessmill tournaments -`,
		Args: lineToolArgs("WORD INPUT [OUTPUT]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runLineTool(in, args[1:], "found", foundFormat(args[1], lineOutput(args[1:])), func(w io.Writer, in collections.Input) (int64, error) {
				return collections.Search(cmd.Context(), w, in, args[0], ignoreCase)
			})
		},
	}
	cmd.Flags().BoolVarP(&ignoreCase, "ignore-case", "i", false, "ignore the case of ASCII letters")
	threadsFlag(cmd, &in.Threads)
	lineForceFlag(cmd, &in)
	return cmd
}

// foundFormat is the format of the lines that wordsearch copies: the input's,
// if that has a record on each line. Of a pipe, the output's name is believed.
func foundFormat(input, out string) string {
	format := output.Format(input)
	if input == "-" {
		format = output.Format(out)
	}
	if slices.Contains([]string{".epd", ".fen", ".csv", ".tsv", ".jsonl", ".ndjson"}, format) {
		return format
	}
	return ".lpgn"
}
