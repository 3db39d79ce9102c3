package evaluate

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Games differ in length and in luck, and a game's rows share both.
func TestTheIntervalCoversTheTruth(t *testing.T) {
	const truth, trials = -0.1, 1000
	random := rand.New(rand.NewPCG(1, 1))
	for _, games := range []int{fewestGames, 100, 3 * mostSums} {
		covered := 0
		for range trials {
			var network, material GameSums
			for game := range games {
				base := float64(10+random.IntN(140)) * random.Float64()
				material.Add(game, base)
				network.Add(game, base*(1+truth)*math.Exp(0.5*random.NormFloat64()-0.125))
			}
			if c := network.Against(material); c.Low <= truth && truth <= c.High {
				covered++
			}
		}
		if covered < 0.92*trials || covered > 0.975*trials {
			t.Errorf("with %d games, %d of %d intervals hold the truth", games, covered, trials)
		}
	}
}

func TestFewGamesGiveNoInterval(t *testing.T) {
	var network, material GameSums
	for row := range 10_000 {
		network.Add(row%(fewestGames-1), 1)
		material.Add(row%(fewestGames-1), 2)
	}
	if c := network.Against(material); c != nil || c.Better() || c.Worse() {
		t.Errorf("got %v", c)
	}
}
