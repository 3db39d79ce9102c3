package rows

import (
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/model"
)

// labels says how a head's targets come from a row.
type labels struct {
	columns dataset.Columns
	// evalShare returns the share of the targets that an engine gave, and whether the row has any.
	evalShare func(blend Blend, b *dataset.Batch, i int) (share float64, labelled bool)
	// appendTargets gives zeros for a row without this label, which add no loss to a softmax.
	appendTargets func(dst []float32, blend Blend, b *dataset.Batch, i int) []float32
}

var labelsByHead = map[string]labels{
	model.Value.Name: {
		LabelColumns,
		Blend.EvalShare,
		func(dst []float32, blend Blend, b *dataset.Batch, i int) []float32 {
			return append(dst, blend.Target(b, i))
		},
	},
	model.WDL.Name: {dataset.Result | dataset.WDL, wdlShare, appendWDL},
	model.MoveHeadName: { // its target travels with the position
		dataset.Move,
		func(_ Blend, b *dataset.Batch, i int) (float64, bool) { return 0, b.Move[i] >= 0 },
		func(dst []float32, _ Blend, _ *dataset.Batch, _ int) []float32 { return dst },
	},
}

// wdlShare blends the result with the chances of "label --wdl", as a value is with an eval.
func wdlShare(blend Blend, b *dataset.Batch, i int) (share float64, labelled bool) {
	played := b.Result[i] != dataset.NoResult && blend.Played(b, i)
	switch {
	case len(b.WDL) == 0 || b.WDL[i] == [3]int16{}:
		return 0, played
	case !played:
		return 1, true
	}
	return blend.EvalWeight, true
}

func appendWDL(dst []float32, blend Blend, b *dataset.Batch, i int) []float32 {
	share, labelled := wdlShare(blend, b, i)
	for k, result := range [...]int8{1, 0, -1} {
		var target float64
		if share > 0 {
			target = share * float64(b.WDL[i][k]) / 1000
		}
		if labelled && b.Result[i] == result {
			target += 1 - share
		}
		dst = append(dst, float32(target))
	}
	return dst
}

// Labels gives the targets of a network's heads.
type Labels []labels

// LabelsOf returns the labels of heads that model.ParseHeads knows.
func LabelsOf(heads []string) (all Labels) {
	for _, name := range heads {
		all = append(all, labelsByHead[name])
	}
	return all
}

// Columns returns those that decide a row's targets, and whether it is used.
func (all Labels) Columns(blend Blend) dataset.Columns {
	columns := LabelColumns | blend.Columns()
	for _, l := range all {
		columns |= l.columns
	}
	return columns
}

// EvalShare returns an engine's share in the first head's targets, and whether the row
// has them, or a move for a move head. Any other row is not trained on.
func (all Labels) EvalShare(blend Blend, b *dataset.Batch, i int) (share float64, labelled bool) {
	share, labelled = all[0].evalShare(blend, b, i)
	if last := &all[len(all)-1]; !labelled && last.columns == dataset.Move {
		return last.evalShare(blend, b, i)
	}
	return share, labelled
}

// AppendTargets appends a row's targets for all heads.
func (all Labels) AppendTargets(dst []float32, blend Blend, b *dataset.Batch, i int) []float32 {
	for k := range all {
		dst = all[k].appendTargets(dst, blend, b, i)
	}
	return dst
}
