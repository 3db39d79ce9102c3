package loop

import (
	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/engine/label"
	"github.com/chessmill/chessmill/engine/mine"
	"github.com/chessmill/chessmill/internal/sys/pathname"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/train"
)

// A step is an entry of the journal, with one field set. It holds all that
// later steps and the report need of what was done.
type step struct {
	Begun    *begun            `json:",omitempty"`
	Built    *dataset.Manifest `json:",omitempty"`
	Labelled *label.Summary    `json:",omitempty"`
	// Refiltered goes with Built, for a build from the labelled rows.
	Refiltered bool     `json:",omitempty"`
	Mining     *mining  `json:",omitempty"`
	Mined      *mined   `json:",omitempty"`
	Trained    *trained `json:",omitempty"`
}

type begun struct {
	// OwnDataset says that the folder had no dataset when the run began, so one that is there on resuming
	// may be replaced.
	OwnDataset bool
}

// mining is the size of the dataset and of the EPD file when a round began to mine.
type mining struct{ Rows, FindsBytes int64 }

type mined struct {
	Summary mine.Summary
	Finds   []savedFind
}

type trained struct {
	*train.Status
	Config   struct{} // hides that of Status, which the round's folder has
	ValError float64
	Scales   []float64 // of the evals, in ValError
}

// progress is the state of a run that is not part of its Result.
type progress struct {
	begun      *begun
	refiltered bool
	finds      int
	scales     []float64 // round 0's
	// These are of the round under way.
	mining *mining
	mined  *mined
}

func (r *run) record(s *step) error {
	if err := r.journal.Add(s); err != nil {
		return err
	}
	return r.apply(s)
}

// apply takes in a step, whether this attempt made it or an earlier one.
func (r *run) apply(s *step) error {
	switch {
	case s.Begun != nil:
		r.done.begun = s.Begun
	case s.Built != nil:
		r.result.Data, r.done.refiltered = s.Built, s.Refiltered
	case s.Labelled != nil:
		r.result.Labelled = s.Labelled
	case s.Mining != nil:
		r.done.mining = s.Mining
	case s.Mined != nil:
		return r.applyMined(s.Mined)
	case s.Trained != nil:
		return r.applyTrained(s.Trained)
	}
	return nil
}

func (r *run) applyMined(m *mined) error {
	r.done.mined, r.done.finds = m, r.done.finds+len(m.Finds)
	for _, saved := range m.Finds {
		find, err := saved.restore()
		if err != nil {
			return err
		}
		if r.options.Mine.Kept != nil {
			r.options.Mine.Kept(find)
		}
	}
	return nil
}

func (r *run) applyTrained(t *trained) (err error) {
	number, status := len(r.result.Rounds), *t.Status
	status.Dir = r.result.roundPath(number)
	status.Config, err = train.ReadConfig(status.Dir)
	if err != nil {
		return err
	}
	if number == 0 {
		r.done.scales = t.Scales
	}
	folder := string(r.result.Folder) // the report shows these paths
	status.Config.Datasets = []string{pathname.StoredIn(folder, r.result.DatasetPath())}
	if _, config, _ := r.training(number); config.Init != "" {
		status.Config.Init = pathname.StoredIn(folder, config.Init)
	}
	round := Round{Training: &status, ValError: t.ValError}
	if r.done.mined != nil {
		round.Mined = r.done.mined.Summary
	}
	r.result.add(round)
	r.done.mining, r.done.mined = nil, nil
	return nil
}

// A savedFind has its position as FEN, and of its game only the tags and the moves.
type savedFind struct {
	mine.Find
	FEN      string
	Chess960 bool
}

func saveFind(f *mine.Find) savedFind {
	saved := savedFind{*f, f.Position.FEN(), f.Position.Chess960()}
	saved.Game = &pgn.Game{Tags: f.Game.Tags, Moves: f.Game.Moves}
	return saved
}

func (s savedFind) restore() (_ *mine.Find, err error) {
	parse := board.ParseFEN
	if s.Chess960 {
		parse = board.ParseFEN960
	}
	s.Position, err = parse(s.FEN)
	return &s.Find, err
}
