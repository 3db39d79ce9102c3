package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/pgn"
)

type inputRow struct {
	FEN          string
	Eval, Result *int
}

func (r inputRow) String() string {
	text, _ := json.Marshal(r)
	return string(text)
}

type inputAnswer struct {
	Flags        []string
	Rows         []inputRow
	Warns, Error string
	// In place of Rows, it is enough to stop with OrStops, or to say OrSays and store no wrong label.
	OrStops string `json:"or_stops"`
	OrSays  string `json:"or_says"`
}

// advised has the flags that the messages ask for, with which a case must give its rows.
var advised = map[string][]string{
	"epd-cdb-eval":             {"--columns", "eval=cdb eval"},
	"result-elsewhere-on-line": {"--columns", "result=pgn"},
	"evals-list-unread":        {"--columns", "eval=MoveScores"},
	"evals-list-pawns":         {"--score-unit", "pawns"},
	"pawns-among-mates":        {"--score-unit", "pawns"},
}

func TestInputsOfEveryKind(t *testing.T) {
	answers, _ := filepath.Glob(testenv.Root("testdata", "inputs", "*.json"))
	if len(answers) < 56 {
		t.Fatalf("only %d cases", len(answers))
	}
	for _, path := range answers {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		t.Run(name, func(t *testing.T) {
			var want inputAnswer
			if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &want) != nil {
				t.Fatalf("cannot read the answer: %v", err)
			}
			files, _ := filepath.Glob(strings.TrimSuffix(path, "json") + "*")
			file := slices.DeleteFunc(files, func(file string) bool { return file == path })[0]

			rows, said, err := buildCase(t, file, want.Flags)
			stopped := func(word string) bool { return word != "" && err != nil && strings.Contains(err.Error(), word) }
			switch flags := advised[name]; {
			case flags != nil:
				if !stopped(cmp.Or(want.OrStops, want.OrSays)) || !stopped(flags[0]) {
					t.Errorf("without %v: rows %v, error %v", flags, rows, err)
				}
				rows, said, err = buildCase(t, file, append(want.Flags, flags...))
			case stopped(want.OrStops), stopped(want.OrSays):
				return
			case want.OrSays != "" && err == nil && strings.Contains(said, want.OrSays):
				for i, row := range want.Rows { // labels may be missing
					at := slices.IndexFunc(rows, func(r inputRow) bool { return r.FEN == row.FEN })
					if at >= 0 && rows[at].Eval == nil {
						want.Rows[i].Eval = nil
					}
					if at >= 0 && rows[at].Result == nil {
						want.Rows[i].Result = nil
					}
				}
			}
			if (err != nil) != (want.Error != "") || !strings.Contains(fmt.Sprint(err), want.Error) || !strings.Contains(said, want.Warns) {
				t.Errorf("got the error %v and the warnings %q, want %q and %q", err, said, want.Error, want.Warns)
			}
			if got, want := sortedRows(rows), sortedRows(want.Rows); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func sortedRows(rows []inputRow) string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, row.String())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func buildCase(t *testing.T, file string, flags []string) (rows []inputRow, said string, err error) {
	opts, cmd, dir := build.Defaults(), new(cobra.Command), t.TempDir()
	addReadingFlags(cmd, (*formats.Options)(&opts.Reading))
	addFilterFlags(cmd, &opts.Filters)
	if err := cmd.ParseFlags(flags); err != nil {
		t.Fatal(err)
	}
	opts.FEN, opts.Val, opts.Test = true, 0, 0
	opts.Warn = func(text string) { said += text + "\n" }
	opts.Fault = func(f *pgn.Fault) { said += f.Error() + "\n" }
	if _, err := build.Run(t.Context(), dir, []string{file}, opts); err != nil {
		return nil, said, err
	}
	d, err := dataset.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	var b dataset.Batch
	if err := d.Read(dataset.Chunk{}, dataset.FEN|dataset.Eval|dataset.Result, &b); err != nil {
		t.Fatal(err)
	}
	for i := range b.Len {
		row := inputRow{FEN: strings.Join(strings.Fields(b.FEN[i])[:4], " ")}
		if b.Eval[i] != board.NoScore {
			row.Eval = new(int(b.Eval[i]))
		}
		if b.Result[i] != dataset.NoResult {
			row.Result = new(int(b.Result[i]))
		}
		rows = append(rows, row)
	}
	return rows, said, nil
}
