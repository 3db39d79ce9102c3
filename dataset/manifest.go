package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/encode"
)

// ManifestName is the file that says what a dataset's folder holds.
const ManifestName = "manifest.json"

// Split names one of the folders of shards.
type Split string

// Train, Val and Test hold rows. Games holds the table that their game ids join.
const (
	Train Split = "train"
	Val   Split = "val"
	Test  Split = "test"
	Games Split = "games"
)

// Layout is the way that boards are stored.
type Layout string

// Boards are tensors, twelve bitboards, or lists of the tensors' non-zero values.
const (
	Dense  Layout = "dense"
	Packed Layout = "packed"
	Sparse Layout = "sparse"
)

// Manifest is the content of manifest.json.
type Manifest struct {
	Format int `json:"format"`
	Form
	License string `json:"license,omitempty"` // such as "cc0-1.0"
	// Games and Rows add up the generations.
	Games       Counts          `json:"games"`
	Rows        map[Split]int64 `json:"rows"`
	Generations []Generation    `json:"generations"`
	Inputs      []Input         `json:"inputs"`
	// Labellers are what the eval_source column counts from 1.
	Labellers []Labeller `json:"labellers"`
	Shards    []Shard    `json:"shards"`
}

// Form is what all generations of a dataset have in common.
type Form struct {
	encode.Encoding
	Layout    Layout `json:"layout"`
	Settings  `json:"settings"`
	Splitting `json:"splitting,omitzero"`
}

// Settings are the file format, the sizes of the splits, and the optional columns.
type Settings struct {
	FileFormat  string `json:"file_format"` // "arrow" or "parquet"
	Compression string `json:"compression"` // "lz4", "zstd" or "none"
	ChunkSize   int    `json:"chunk_size"`  // rows in a record batch or row group
	// Val and Test are the shares of the games that go to those splits.
	Val  float64 `json:"val"`
	Test float64 `json:"test"`
	// Dedupe merges the rows of each position, and adds the count column.
	Dedupe bool `json:"dedupe"`
	FEN    bool `json:"fen"` // adds the fen column
	// MultiPV is the most lines that a row has, up to AllLines. Unless it is 0,
	// it adds the columns line_moves and line_evals.
	MultiPV int  `json:"multipv,omitempty"`
	WDL     bool `json:"wdl,omitempty"` // adds the wdl column
	// StripPaths stores the names of local files without their folders.
	StripPaths bool `json:"strip_paths,omitempty"`
}

// AllLines is the MultiPV that keeps every line: no position of a game has more legal moves.
const AllLines = 218

// Generation records the first build, or one append.
type Generation struct {
	Seed      uint64         `json:"seed"`
	Buckets   int            `json:"buckets,omitempty"`
	SkipDraws bool           `json:"skip_draws"`
	Filters   filter.Options `json:"filters"`
	Reading   Reading        `json:"scores,omitzero"`

	Games Counts          `json:"games"`
	Rows  map[Split]int64 `json:"rows"`
	// Removed counts the positions of valid games that gave no row, by reason.
	Removed map[string]int64 `json:"removed"`
	// Faults is the number of lines that the generation added to skipped.jsonl.
	Faults int64 `json:"faults"`
	// Rejoined counts games that had only mined rows until this generation.
	Rejoined int64 `json:"rejoined,omitempty"`
}

// Reading says how to read the inputs, as the flags of the same names do. What is
// left empty is worked out from each input.
type Reading struct {
	ScoreView   string `json:"score_view,omitempty" toml:"score-view,omitempty"`     // "white" or "mover"
	ScoreUnit   string `json:"score_unit,omitempty" toml:"score-unit,omitempty"`     // "centipawns", "pawns", or the units in a pawn
	ResultView  string `json:"result_view,omitempty" toml:"result-view,omitempty"`   // "white" or "mover"
	ResultScale string `json:"result_scale,omitempty" toml:"result-scale,omitempty"` // "points", "signed" or "012"

	InputFormat string `json:"input_format,omitempty" toml:"input-format,omitempty"` // such as "pgn", "list" or "json"
	Columns     string `json:"columns,omitempty" toml:"columns,omitempty"`           // such as "eval=cp,result="
	Encoding    string `json:"encoding,omitempty" toml:"encoding,omitempty"`         // such as "windows-1251"
}

// Counts says what became of the games and position records that were read.
// Read is Kept plus all of Skipped.
type Counts struct {
	Read    int64            `json:"read"`
	Kept    int64            `json:"kept"`
	Skipped map[string]int64 `json:"skipped"`
}

// Input is a file or dataset that was read. For a dataset, SHA256 is the hash
// of its manifest; it is empty for a file that was not read to its end.
type Input struct {
	Path       string `json:"path"`
	Bytes      int64  `json:"bytes"`
	SHA256     string `json:"sha256,omitempty"`
	Generation int    `json:"generation"`
}

// Labeller is an engine and the limits under which it gave scores.
type Labeller struct {
	Engine string `json:"engine"`
	// Limits holds entries such as "nodes", "depth" or "movetime" (seconds).
	Limits  map[string]float64 `json:"limits"`
	Options map[string]string  `json:"options,omitempty"`
}

// Shard is one file of rows or games.
type Shard struct {
	Path       string `json:"path"` // within the dataset, with forward slashes
	Split      Split  `json:"split"`
	Generation int    `json:"generation"`
	Rows       int64  `json:"rows"`
	Mined      int64  `json:"mined,omitempty"` // rows whose source is SourceMined
	Bytes      int64  `json:"bytes"`
	SHA256     string `json:"sha256"`
	// Footer is the checksum of the file's footer, which lists those of its chunks.
	Footer string `json:"footer_xxh3"`
}

// Own returns the form with the view, history and layout that a published spec fixes.
// Its planes are always stored as bits.
func (f Form) Own() Form {
	if f.Encoding = f.Encoding.Own(); f.Spec.Published() {
		if f.Layout = Packed; f.Spec.StoredSize() == f.Spec.Size() {
			f.Layout = Dense
		}
	}
	return f
}

// Validate reports a setting that is out of range, by the name of its flag.
func (f Form) Validate() error {
	switch {
	case !slices.Contains([]Layout{Dense, Packed, Sparse}, f.Layout):
		return fmt.Errorf("unknown --layout %q: choose dense, packed or sparse", f.Layout)
	case f.FileFormat != "arrow" && f.FileFormat != "parquet":
		return fmt.Errorf("unknown --format %q: choose arrow or parquet", f.FileFormat)
	case !slices.Contains([]string{"lz4", "zstd", "none"}, f.Compression):
		return fmt.Errorf("unknown --compression %q: choose lz4, zstd or none", f.Compression)
	case f.ChunkSize < 1:
		return errors.New("--chunk-size must be at least 1")
	case f.MultiPV < 0 || f.MultiPV > AllLines:
		return fmt.Errorf("--multipv must be from 1 to %d, or all", AllLines)
	case !(f.Val >= 0 && f.Test >= 0 && f.Val+f.Test <= 1):
		return fmt.Errorf("--val %v and --test %v must be fractions that add up to at most 1", f.Val, f.Test)
	}
	return cmp.Or(f.validateSplitting(), f.Encoding.Validate())
}

func (m *Manifest) validate() error {
	seen := map[string]bool{}
	rows := map[Split]int64{}
	for _, s := range m.Shards {
		if !filepath.IsLocal(s.Path) || seen[s.Path] {
			return fmt.Errorf("the shard %q lies outside the dataset or is listed twice", s.Path)
		}
		seen[s.Path] = true
		rows[s.Split] += s.Rows
	}
	for _, split := range []Split{Train, Val, Test} {
		if rows[split] != m.Rows[split] {
			return fmt.Errorf("it counts %d %s rows, but lists shards with %d", m.Rows[split], split, rows[split])
		}
	}
	if own := m.Own(); own.Layout != m.Layout {
		return fmt.Errorf("the spec %s has the layout %s, not %s", m.Spec, own.Layout, m.Layout)
	}
	return m.Validate()
}
