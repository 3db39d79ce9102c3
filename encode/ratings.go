package encode

// Ratings are those of the side whose view it is, and of the other. 0 is unknown.
type Ratings [2]int16

// For turns White's and Black's ratings into those of a view.
func (r Ratings) For(flipped bool) Ratings {
	if flipped {
		return Ratings{r[1], r[0]}
	}
	return r
}

// A rating sets an input for each step that it lies above or below 1500, and a lead does likewise.
// So near ratings share most inputs, and unknown ones look like an even game at 1500.
const (
	stepsUp, stepsDown = 12, 8
	ratingsSize        = 2 + stepsUp + stepsDown + 2*len(leadSteps)
)

var leadSteps = [...]int{10, 30, 50, 75, 100, 130, 160, 200, 250, 300, 400, 500, 700}

// inputs returns a bit for each input.
func (r Ratings) inputs() (bits uint64) {
	steps := func(first, n int) { bits |= (1<<n - 1) << first }
	own, other := int(r[0]), int(r[1])
	switch {
	case own <= 0:
		return 0b11
	case own >= 1500:
		steps(2, min((own-1450)/100, stepsUp))
	default:
		steps(2+stepsUp, min((1549-own)/100, stepsDown))
	}
	if other <= 0 {
		return bits | 0b10
	}
	first, lead, n := 2+stepsUp+stepsDown, own-other, 0
	if lead < 0 {
		first, lead = first+len(leadSteps), -lead
	}
	for n < len(leadSteps) && lead >= leadSteps[n] {
		n++
	}
	steps(first, n)
	return bits
}
