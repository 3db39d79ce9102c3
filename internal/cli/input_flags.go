package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
)

// addReadingFlags adds the flags that say how to read the inputs.
func addReadingFlags(cmd *cobra.Command, opts *formats.Options) {
	flags := cmd.Flags()
	// The choices are too many for the help's column of flags, which they would widen for all.
	names := append([]string{formats.Auto}, feed.Names()...)
	choiceFlag(cmd, &opts.InputFormat, "input-format", "the inputs' `format`: "+strings.Join(names, ", ")+" (default: told by their content)", names...)
	flags.Var((*columnsValue)(&opts.Columns), "columns",
		"which column, key or EPD opcode has which role: "+strings.Join(formats.Roles, ", ")+"; ROLE= alone ignores one")
	flags.StringVar(&opts.Encoding, "encoding", "", "`name` of the text's encoding, such as windows-1251 (default: UTF-8, else Windows-1252)")
	choiceFlag(cmd, &opts.ScoreView, "score-view",
		"whose side the scores take (default: as the format or the data show)", formats.White, formats.Mover)
	flags.Var((*unitValue)(&opts.ScoreUnit), "score-unit", "unit of those scores; N is the file's units in a pawn (default: as comments show, else centipawns)")
	choiceFlag(cmd, &opts.ResultView, "result-view",
		"whose side results such as 1 or win take (default: as the format or the data show)", formats.White, formats.Mover)
	choiceFlag(cmd, &opts.ResultScale, "result-scale",
		"a win, draw and loss are 1, 0.5, 0 or 1, 0, -1 or 2, 1, 0 (default: as the first rows show)", formats.Points, formats.Signed, formats.Classes)
}

// columnsValue may be given more than once.
type columnsValue string

func (c *columnsValue) String() string { return string(*c) }
func (c *columnsValue) Type() string   { return "ROLE=COLUMN,..." }

func (c *columnsValue) Set(text string) error {
	*c = columnsValue(strings.TrimPrefix(string(*c)+","+text, ","))
	return nil
}

type unitValue string

func (u *unitValue) String() string { return string(*u) }
func (u *unitValue) Type() string   { return "centipawns|pawns|N" }

func (u *unitValue) Set(text string) error {
	*u = unitValue(strings.ToLower(text))
	return nil
}
