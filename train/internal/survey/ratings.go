package survey

import (
	"context"
	"slices"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/train/internal/rows"
)

// RatingRange returns the ratings between which all but the lowest and the highest
// hundredth of the movers lie, rounded outwards to 50. Both are 0 if none has a rating.
func RatingRange(ctx context.Context, datasets []*dataset.Dataset, threads int) (limits [2]int, err error) {
	var ratings []int
	for _, d := range datasets {
		s := rows.Selection{Data: d, Split: dataset.Train, Mined: true, Moves: true, Limit: sampleRows, Threads: threads}
		_, err := s.Scan(ctx, rows.RatingColumns, func(b *dataset.Batch, selected []int) error {
			for _, i := range selected {
				if rating := rows.Ratings(b, i)[0]; rating > 0 {
					ratings = append(ratings, int(rating))
				}
			}
			return nil
		})
		if err != nil {
			return limits, err
		}
	}
	if slices.Sort(ratings); len(ratings) > 0 {
		outliers := len(ratings) / 100
		limits = [2]int{max(ratings[outliers]/50*50, 1), (ratings[len(ratings)-1-outliers] + 49) / 50 * 50}
	}
	return limits, nil
}
