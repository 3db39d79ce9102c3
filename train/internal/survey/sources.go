package survey

import (
	"context"
	"fmt"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/train/internal/rows"
)

const (
	// An input file is a source of its own if it gave this share of a dataset's games.
	fileShare = 0.02
	// Telling files apart takes memory for each game, so it is done up to these sizes.
	mostGames, mostFiles = 4 << 20, 255
)

// findSources lists where a dataset's evals may have come from: its input, the larger of its
// several input files, and each engine that labelled it. It also finds the games lost on time.
func findSources(ctx context.Context, d *dataset.Dataset, clockResults bool) (*rows.Sources, []*Source, error) {
	labels, sources := &rows.Sources{ByLabeller: []int{0}, OnTime: map[int64]struct{}{}}, []*Source{{Name: "the input"}}
	byFile := len(d.Inputs) > 1 && len(d.Inputs) <= mostFiles && d.Games.Kept <= mostGames
	var files []string
	games, total := map[string][]int64{}, 0
	if byFile || !clockResults {
		err := d.EachGame(ctx, func(id int64, file []byte, onTime bool) {
			if onTime && !clockResults {
				labels.OnTime[id] = struct{}{}
			}
			if byFile {
				if games[string(file)] == nil {
					files = append(files, string(file))
				}
				games[string(file)], total = append(games[string(file)], id), total+1
			}
		})
		if err != nil {
			return nil, nil, err
		}
	}
	if slices.Sort(files); len(files) > 1 {
		labels.ByGame, sources[0].Name = map[int64]uint8{}, "the smaller inputs"
		for _, file := range files {
			if float64(len(games[file])) >= fileShare*float64(total) {
				for _, id := range games[file] {
					labels.ByGame[id] = uint8(len(sources))
				}
				sources = append(sources, &Source{Name: file})
			}
		}
	}
	byEngine := map[string]int{}
	for _, l := range d.Labellers {
		key := fmt.Sprint(l.Engine, l.Options) // the limits of a search do not change its unit
		if byEngine[key] == 0 {
			byEngine[key], sources = len(sources), append(sources, &Source{Name: l.Engine})
		}
		labels.ByLabeller = append(labels.ByLabeller, byEngine[key])
	}
	labels.Scales = make([]float64, len(sources))
	return labels, sources, nil
}
