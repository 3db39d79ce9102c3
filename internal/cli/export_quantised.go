package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
	"github.com/chessmill/chessmill/pgn"
)

// measuredPositions is enough for the mean error to a few percent.
const measuredPositions = 2000

// shapePath returns NET.json for NET.bin.
func shapePath(network string) string {
	network = output.Uncompressed(network)
	return strings.TrimSuffix(network, filepath.Ext(network)) + ".json"
}

func (a *app) exportQuantised(net *model.Network, weights output.Target, dir string) error {
	if slices.Contains([]string{"/dev", "/dev/fd"}, filepath.Dir(weights.Path)) {
		return usagef("--format bullet writes two files, so --out must name a file, not %s", weights.Path)
	}
	constants := weights
	constants.Path, constants.Format = shapePath(weights.Path), ".json"
	if err := cmp.Or(weights.Check(), constants.Check()); err != nil {
		return err
	}
	const remedy = "train with --clip 1.98, or export with a smaller --qa or --qb"
	q, err := quantised.From(net)
	if err != nil {
		return err
	}
	// Whoever chose QA and QB knows the engine, which may have wider arithmetic.
	risk := q.CheckHeadroom()
	if risk != nil && net.QA == 0 && net.QB == 0 {
		return fmt.Errorf("%w: %s; if your engine has room, name its --qa and --qb", risk, remedy)
	}
	positions, err := realPositions(dir)
	if err != nil {
		return err
	}
	deviation, err := q.Deviation(net, positions)
	if err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	if err := writeQuantised(q, weights, constants); err != nil {
		return err
	}
	if risk != nil {
		a.warnf("%v", risk)
	}
	summary := map[string]any{
		"out": weights.Path, "format": "bullet", "shape": net.String(),
		"shape_file": constants.Path, "constants": q.Shape(), "error_centipawns": deviation,
	}
	return a.result(summary, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %s and %s: %s.\n", weights.Path, constants.Path, describeQuantised(net, q))
		fmt.Fprintf(w, "Quantising adds an error of %.1f centipawns on average and %.1f at most, on %s positions of %s.\n",
			deviation.Mean, deviation.Max, thousands(deviation.Positions), cmp.Or(dir, "the "+sample.Name))
	})
}

func describeQuantised(net *model.Network, q *quantised.Net) string {
	return fmt.Sprintf("%v, %s, QA %d, QB %d, SCALE %d", net, q.Shape().Activation, q.QA, q.QB, q.Scale)
}

// writeQuantised puts neither file in place until both are written.
func writeQuantised(q *quantised.Net, weights, constants output.Target) error {
	shape, err := constants.Create()
	if err != nil {
		return err
	}
	defer shape.Discard()
	if err := json.NewEncoder(shape).Encode(q.Shape()); err != nil {
		return err
	}
	if err := weights.Write(q.Write); err != nil {
		return err
	}
	return shape.Commit()
}

// realPositions returns some of a dataset's positions, or else the sample's.
func realPositions(dir string) ([]board.Position, error) {
	if dir != "" {
		return datasetPositions(dir)
	}
	var positions []board.Position
	for game, err := range pgn.Games(bytes.NewReader(sample.PGN)) {
		if err != nil {
			return nil, err
		}
		for ply, p := range game.Positions() {
			if ply%11 == 10 { // odd, so that both sides get to move
				positions = append(positions, *p)
			}
			if len(positions) == measuredPositions {
				return positions, nil
			}
		}
	}
	return positions, nil
}

func datasetPositions(dir string) ([]board.Position, error) {
	d, err := dataset.Open(dir)
	if err != nil {
		return nil, err
	}
	val, valErr := d.Chunks(dataset.Val)
	train, trainErr := d.Chunks(dataset.Train)
	if err := errors.Join(valErr, trainErr); err != nil {
		return nil, err
	}
	var positions []board.Position
	var rows dataset.Batch
	for _, chunk := range slices.Concat(val, train) {
		if err := d.Read(chunk, dataset.AllColumns, &rows); err != nil {
			return nil, err
		}
		for i := range rows.Len {
			p, err := d.Position(&rows, i)
			if err != nil {
				return nil, err
			}
			positions = append(positions, p)
			if len(positions) == measuredPositions {
				return positions, nil
			}
		}
	}
	if len(positions) == 0 {
		return nil, fmt.Errorf("%s has no training or validation rows", dir)
	}
	return positions, nil
}
