package theme

import (
	"cmp"
	"encoding/csv"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/sys/output"
)

func parse(t *testing.T, fen, line string) (board.Position, []board.Move) {
	t.Helper()
	before, err := board.ParseFEN(fen)
	fixture.Check(t, err)
	position := before
	var moves []board.Move
	for text := range strings.FieldsSeq(line) {
		m, err := position.ParseUCI(text)
		fixture.Check(t, err)
		position.Play(m)
		moves = append(moves, m)
	}
	return before, moves
}

// lichessPuzzles returns the rows of both samples, by id.
func lichessPuzzles(t *testing.T) map[string][]string {
	puzzles := map[string][]string{}
	for _, name := range []string{"lichess-puzzles.csv.zst", "lichess-puzzles-header.csv.zst"} {
		file, err := output.Open(testenv.Shared(t, "data", "labels", name))
		fixture.Check(t, err)
		rows, err := csv.NewReader(file).ReadAll()
		file.Close()
		fixture.Check(t, err)
		for _, row := range rows {
			puzzles[row[0]] = row
		}
	}
	delete(puzzles, "PuzzleId")
	return puzzles
}

// agreement counts the puzzles that have a theme by our rules, by Lichess's tags, and by both.
type agreement struct{ ours, theirs, both float64 }

func (a agreement) precision() float64 { return 100 * a.both / a.ours }
func (a agreement) recall() float64    { return 100 * a.both / a.theirs }

// tacticalThemes lists the themes that name an idea or a mating pattern, and not a
// length, a phase or a score.
func tacticalThemes() []string {
	names := []string{"kingsideAttack", "queensideAttack"}
	for _, t := range slices.Concat(tactics, matingPatterns) {
		names = append(names, t.name)
	}
	slices.Sort(names)
	return names
}

// With -v this prints the table of docs/puzzles.md.
func TestThemesAgreeWithLichess(t *testing.T) {
	counts, puzzles := map[string]*agreement{}, lichessPuzzles(t)
	of := func(name string) *agreement {
		if counts[name] == nil {
			counts[name] = new(agreement)
		}
		return counts[name]
	}
	for _, row := range puzzles {
		theirs := strings.Fields(row[7])
		for _, name := range theirs {
			of(name).theirs++
		}
		for _, name := range Of(parse(t, row[1], row[2])) {
			of(name).ours++
			if slices.Contains(theirs, name) {
				of(name).both++
			}
		}
	}
	// Lichess's tags for these follow votes, older rules, or a finer rule for the phase.
	lowerBar := map[string]float64{"interference": 87, "middlegame": 96, "opening": 78, "queensideAttack": 95}
	var tactical agreement
	for _, name := range tacticalThemes() {
		a := of(name)
		tactical = agreement{tactical.ours + a.ours, tactical.theirs + a.theirs, tactical.both + a.both}
	}
	counts["all tactical themes"] = &tactical
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		a := counts[name]
		if a.ours == 0 && !slices.Contains(tacticalThemes(), name) {
			continue // it needs a score or the players' titles
		}
		t.Logf("%-20s %5.0f of %d puzzles, precision %5.1f, recall %5.1f", name, a.theirs, len(puzzles), a.precision(), a.recall())
		if !(min(a.precision(), a.recall()) >= cmp.Or(lowerBar[name], 97)) {
			t.Errorf("%s agrees too little", name)
		}
	}
}
