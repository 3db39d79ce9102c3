package quantised

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

// measuredPositions is enough for the mean error to a few percent.
const measuredPositions = 2000

// ShapePath returns NET.json for NET.bin.
func ShapePath(network string) string {
	network = output.Uncompressed(network)
	return strings.TrimSuffix(network, filepath.Ext(network)) + ".json"
}

// Export quantises a network, and writes its weights and its constants beside them.
// It measures the added error on the dataset in dir, or else on the built-in sample.
func Export(net *model.Network, weights output.Target, dir string) (q *Net, deviation Deviation, err error) {
	constants := weights
	constants.Path, constants.Format = ShapePath(weights.Path), ".json"
	if err := cmp.Or(weights.Check(), constants.Check()); err != nil {
		return nil, deviation, err
	}
	const remedy = "train with --clip 1.98, or export with a smaller --qa or --qb"
	if q, err = From(net); err != nil {
		return nil, deviation, err
	}
	// Whoever chose QA and QB knows the engine, which may have wider arithmetic.
	if risk := q.CheckHeadroom(); risk != nil && net.QA == 0 && net.QB == 0 {
		return nil, deviation, fmt.Errorf("%w: %s; if your engine has room, name its --qa and --qb", risk, remedy)
	}
	positions, err := realPositions(dir)
	if err != nil {
		return nil, deviation, err
	}
	if deviation, err = q.Deviation(net, positions); err != nil {
		return nil, deviation, fmt.Errorf("%w: %s", err, remedy)
	}
	return q, deviation, q.writeFiles(weights, constants)
}

// writeFiles puts neither file in place until both are written.
func (n *Net) writeFiles(weights, constants output.Target) error {
	shape, err := constants.Create()
	if err != nil {
		return err
	}
	defer shape.Discard()
	if err := json.NewEncoder(shape).Encode(n.Shape()); err != nil {
		return err
	}
	if err := weights.Write(n.Write); err != nil {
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
