package build

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/internal/sys/stage"
)

// scoresPhase stops an append whose inputs have better scores for games that are
// stored already: an append skips those games, so the scores would be lost. It is nil
// if no stored game came again with scores.
func (j *job) scoresPhase() (*stage.Phase, error) {
	in, err := j.total(phaseShuffle)
	if err != nil || in.Offers == 0 {
		return nil, err
	}
	return &stage.Phase{
		Name: phaseScores, Tasks: 1, Activity: "comparing scores (games)", Size: func(int) int64 { return in.Offers },
		Run: func(ctx context.Context, _ int, r stage.Resources) (any, error) {
			return &receipt{}, j.compareScores(ctx, in.Runs, j.store.deduct(r))
		},
	}, nil
}

// compareScores reads the dataset's scores once for as many offers as fit in memory.
func (j *job) compareScores(ctx context.Context, runs []string, r stage.Resources) error {
	base, err := j.openDataset(j.Dir, j.Base)
	if err != nil {
		return err
	}
	sorted, err := j.openRuns(phaseShuffle, runs, 1, r)
	if err != nil {
		return err
	}
	const mapEntry = 96 // bytes, about
	offers, size := map[int64]spill.Offer{}, int64(0)
	compare := func() error {
		defer clear(offers)
		r.Advance(int64(len(offers)))
		return j.checkOffers(ctx, base, offers)
	}
	it := sorted.Range(ctx, nil, nil)
	for err == nil && it.Next() {
		offer := spill.Offer(bytes.Clone(it.Record()))
		offers[offer.GameID()] = offer
		if size += int64(len(offer)) + mapEntry; size > r.Memory/2 {
			size, err = 0, compare()
		}
	}
	if err := cmp.Or(err, it.Err(), it.Close()); err != nil {
		return err
	}
	return compare()
}

func (j *job) checkOffers(ctx context.Context, base *dataset.Dataset, offers map[int64]spill.Offer) error {
	var b dataset.Batch
	for _, split := range spill.Splits[:spill.Games] {
		chunks, err := base.Chunks(split)
		if err != nil {
			return err
		}
		for _, chunk := range chunks {
			if err := cmp.Or(ctx.Err(), base.Read(chunk, dataset.GameID|dataset.Ply|dataset.Source|dataset.Eval|dataset.EvalSource, &b)); err != nil {
				return err
			}
			for i, id := range b.GameID[:b.Len] {
				if offer, ok := offers[id]; ok && b.Source[i] != dataset.SourceMined && offer.Beats(b.Ply[i], b.Eval[i], b.EvalSource[i]) {
					return fmt.Errorf("the input has scores that the same games in %s lack, and --append cannot change stored rows, so nothing was added; %s", j.Dir, j.Remedy)
				}
			}
		}
	}
	return nil
}

// remedy gives the command that builds the dataset again with the inputs' scores,
// in its own settings.
func (p *plan) remedy(arguments []string, datasets map[int]*dataset.Dataset) string {
	// Filters need a step of their own, or they would remove stored rows too.
	twoSteps := p.SkipDraws || !reflect.DeepEqual(p.Filters, filter.Options{})
	others := slices.Collect(maps.Values(datasets))
	if twoSteps {
		others = append(others, &dataset.Dataset{Manifest: dataset.Manifest{Form: Defaults().Form}})
	}
	settings := formSettings
	if p.Form.Splitting == (dataset.Splitting{}) {
		settings = slices.Concat(settings, shareSettings)
	}
	merge := "chessmill build-dataset --force"
	for _, s := range settings {
		if slices.ContainsFunc(others, func(d *dataset.Dataset) bool { return s.get(&d.Form) != s.get(&p.Form) }) {
			merge += fmt.Sprintf(" --%s=%v", s.flag, s.get(&p.Form))
		}
	}
	if p.License != "" {
		merge += " --license " + p.License
	}
	merge += fmt.Sprintf(" --out %s %[1]s", quote(p.Dir))
	if twoSteps {
		return "to keep them, leave out --append and build into --out NEW, and then type: " + merge + " NEW"
	}
	s := p.Reading
	for _, flag := range [][2]string{
		{"input-format", s.InputFormat}, {"columns", s.Columns}, {"encoding", s.Encoding},
		{"score-view", s.ScoreView}, {"score-unit", s.ScoreUnit}, {"result-view", s.ResultView}, {"result-scale", s.ResultScale},
	} {
		if flag[1] != "" {
			merge += " --" + flag[0] + " " + quote(flag[1])
		}
	}
	for _, argument := range input.RedactAll(arguments) {
		merge += " " + quote(argument)
	}
	return "this keeps them, and adds any new games: " + merge
}

var plainWord = regexp.MustCompile(`^[\w./:=,+@%-]+$`)

// quote makes text one word for a POSIX shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
