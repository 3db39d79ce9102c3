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
func LabelsOf(heads model.Heads) (all Labels) {
	for _, h := range heads {
		all = append(all, labelsByHead[h.Name])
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
// has them. A row without them is not trained on.
func (all Labels) EvalShare(blend Blend, b *dataset.Batch, i int) (share float64, labelled bool) {
	return all[0].evalShare(blend, b, i)
}

// AppendTargets appends a row's targets for all heads.
func (all Labels) AppendTargets(dst []float32, blend Blend, b *dataset.Batch, i int) []float32 {
	for k := range all {
		dst = all[k].appendTargets(dst, blend, b, i)
	}
	return dst
}
