package card

import (
	"strings"
	"testing"

	"github.com/chessmill/chessmill/dataset"
)

// The Python tests run the snippet, and load a dataset through the front matter.

func manifest() *dataset.Manifest {
	return &dataset.Manifest{
		Format:      1,
		Form:        dataset.Form{Layout: dataset.Dense, Settings: dataset.Settings{FileFormat: "parquet"}},
		Games:       dataset.Counts{Read: 12, Kept: 9, Skipped: map[string]int64{"draw": 1, "duplicate": 2}},
		Rows:        map[dataset.Split]int64{dataset.Train: 900, dataset.Test: 100},
		Generations: []dataset.Generation{{Seed: 7}},
		Shards:      []dataset.Shard{{Path: "train/0000-00000.parquet", Split: dataset.Train, Rows: 900}},
	}
}

func wantLines(t *testing.T, m *dataset.Manifest, lines ...string) {
	t.Helper()
	card := string(Render(m))
	for _, line := range lines {
		if !strings.Contains(card, "\n"+line+"\n") {
			t.Errorf("no line %q in\n%s", line, card)
		}
	}
}

func TestCounts(t *testing.T) {
	wantLines(t, manifest(),
		"- 1K<n<10K",
		"    path: train/*.parquet\n  - split: test",
		"| train | 900 |\n| test | 100 |",
		"Of 12 games and listed positions, 9 were kept. Skipped: draw 1, duplicate 2.",
		"| 0 | 7 | kept | none | none |")
}

func TestEveryColumnIsExplainedAndNoOther(t *testing.T) {
	for _, layout := range []dataset.Layout{dataset.Dense, dataset.Packed, dataset.Sparse} {
		for history := range 2 {
			m := manifest()
			m.Layout, m.History, m.Dedupe, m.FEN = layout, history, history > 0, history > 0
			m.MultiPV, m.WDL = 3*history, history > 0
			var want, got []string
			for _, field := range m.RowSchema().Fields {
				want = append(want, "`"+field.Name+"`")
			}
			for line := range strings.Lines(string(Render(m))) {
				if strings.HasPrefix(line, "| `") {
					got = append(got, strings.TrimSpace(strings.Split(line, "|")[1]))
				}
			}
			if strings.Join(got, ", ") != strings.Join(want, ", ") {
				t.Errorf("%s: the card explains\n%v\nbut the columns are\n%v", layout, got, want)
			}
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	m := manifest()
	m.Inputs = make([]dataset.Input, maxInputs+3)
	m.Inputs[0] = dataset.Input{Path: "private/folder/a|b\n<i>`c`.pgn", Bytes: 5, SHA256: "ab"}
	m.Labellers = []dataset.Labeller{{Engine: "[Engine](x)", Limits: map[string]float64{"nodes": 5e6}}}
	wantLines(t, m,
		"| a\\|b \\<i\\>\\`c\\`.pgn | 5 | ab |",
		"| 3 more in `manifest.json` | | |",
		`| 1 | \[Engine\](x) | nodes 5000000 |`)
}

func TestSizeCategory(t *testing.T) {
	for rows, want := range map[int64]string{0: "n<1K", 999: "n<1K", 99_999: "10K<n<100K", 80e9: "10B<n<100B", 1e12: "n>1T"} {
		m := &dataset.Manifest{Rows: map[dataset.Split]int64{dataset.Val: rows}}
		if got := (view{m}).SizeCategory(); got != want {
			t.Errorf("%d rows: got %s, want %s", rows, got, want)
		}
	}
}
