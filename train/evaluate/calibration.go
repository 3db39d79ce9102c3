package evaluate

// A Bin holds the rows that a network gave about the same score. It is
// calibrated if their mean score and mean target agree.
type Bin struct {
	Rows   int64   `json:"rows"`
	Score  float64 `json:"score"`
	Target float64 `json:"target"`
}

// Calibration sums scores and targets by score.
type Calibration [20]Bin

// Add adds a row.
func (c *Calibration) Add(score, target float64) {
	bin := &c[min(max(int(score*float64(len(c))), 0), len(c)-1)]
	bin.Rows, bin.Score, bin.Target = bin.Rows+1, bin.Score+score, bin.Target+target
}

// Bins returns the means of the bins that are not empty.
func (c *Calibration) Bins() []Bin {
	var bins []Bin
	for _, bin := range c {
		if n := float64(bin.Rows); n > 0 {
			bins = append(bins, Bin{bin.Rows, bin.Score / n, bin.Target / n})
		}
	}
	return bins
}
