package formats

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/text"
)

// Options overrule what a format would detect by itself. An empty field is detected.
type Options struct {
	ScoreView   string `json:"score_view,omitempty"`   // White or Mover
	ScoreUnit   string `json:"score_unit,omitempty"`   // Centipawns, Pawns, or the units in a pawn
	ResultView  string `json:"result_view,omitempty"`  // White or Mover, for results that name no side
	ResultScale string `json:"result_scale,omitempty"` // Points, Signed or Classes

	InputFormat string `json:"input_format,omitempty"` // the name of a Format, or Auto
	Columns     string `json:"columns,omitempty"`      // ROLE=COLUMN,...
	Encoding    string `json:"encoding,omitempty"`
}

// The values of Options.
const (
	White      = "white"
	Mover      = "mover"
	Centipawns = "centipawns"
	Pawns      = "pawns"
	Points     = "points" // 1, 0.5, 0
	Signed     = "signed" // 1, 0, −1
	Classes    = "012"    // 2, 1, 0
	Auto       = "auto"
)

// Roles are what Options.Columns can give to a column.
var Roles = []string{"fen", "moves", "pgn", "eval", "mate", "result", "best", "move", "game", "white_elo", "black_elo", "clock"}

// Validate reports a field that is out of range, by the name of its flag.
func (o Options) Validate() error {
	if unit := o.UnitsInPawn(); !(unit >= 0.001 && unit <= 1e9) {
		return fmt.Errorf("--score-unit is centipawns, pawns, or the file's units in a pawn, such as 208; not %q", o.ScoreUnit)
	}
	if _, err := text.Lookup(o.Encoding); err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	_, err := o.ColumnsByRole()
	return err
}

// UnitsInPawn is ScoreUnit as a number, and 0 if it is none.
func (o Options) UnitsInPawn() float64 {
	switch o.ScoreUnit {
	case "", Centipawns:
		return 100
	case Pawns:
		return 1
	}
	units, _ := strconv.ParseFloat(o.ScoreUnit, 64)
	return units
}

// A comma separates two entries only if a role follows it, so a column's name may
// contain commas.
var nextRole = regexp.MustCompile(`,\s*(\w+\s*=)`)

// ColumnsByRole parses Columns. A role that is to stay unread has the column "".
func (o Options) ColumnsByRole() (map[string]string, error) {
	byRole := map[string]string{}
	if o.Columns == "" {
		return byRole, nil
	}
	for entry := range strings.SplitSeq(nextRole.ReplaceAllString(o.Columns, "\x00$1"), "\x00") {
		role, column, found := strings.Cut(entry, "=")
		role = strings.ToLower(strings.TrimSpace(role))
		if !found || !slices.Contains(Roles, role) {
			return nil, fmt.Errorf("--columns takes ROLE=COLUMN, not %q; the roles are %s", entry, strings.Join(Roles, ", "))
		}
		if _, twice := byRole[role]; twice {
			return nil, fmt.Errorf("--columns gives the role %s twice", role)
		}
		byRole[role] = strings.TrimSpace(column)
	}
	return byRole, nil
}
