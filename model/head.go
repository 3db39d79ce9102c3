package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Head is a group of a network's outputs that learns one kind of label.
// Checkpoints hold this description, and every back end works from it.
type Head struct {
	Name string `json:"name"` // names the labels too
	// Link turns the last layer's sums into the outputs, and decides the loss: a
	// Softmax has cross-entropy, and a Sigmoid the run's choice.
	Link Activation `json:"link"`
	// Points has an entry for each output: its worth in the expected score.
	Points []float64 `json:"points"`
}

var (
	// Value is the expected score itself.
	Value = Head{Name: "value", Link: Sigmoid, Points: []float64{1}}
	// WDL is the chances of a win, a draw and a loss.
	WDL = Head{Name: "wdl", Link: Softmax, Points: []float64{1, 0.5, 0}}
)

// knownHeads are those that can be trained, in the order in which a network has them.
var knownHeads = Heads{Value, WDL}

// Size returns the number of outputs.
func (h Head) Size() int { return len(h.Points) }

// Heads share a network's last layer: each bucket has all their outputs, in
// order. The first head gives the expected score.
type Heads []Head

// ParseHeads returns the named heads, whatever the order of the names, and whether the move head
// is among them. That one gives no expected score, so alone it brings WDL with it.
func ParseHeads(names []string) (heads Heads, move bool, err error) {
	heads = slices.DeleteFunc(slices.Clone(knownHeads), func(h Head) bool { return !slices.Contains(names, h.Name) })
	count := len(heads)
	if move = slices.Contains(names, MoveHeadName); move {
		count++
	}
	if count == 0 || count != len(names) {
		return nil, false, fmt.Errorf("heads is %q: choose among %s,%s, each once", strings.Join(names, ","), knownHeads, MoveHeadName)
	} else if len(heads) == 0 {
		heads = Heads{WDL}
	}
	return heads, move, nil
}

// HeadNames lists the names of all of the network's heads.
func (n *Network) HeadNames() []string {
	if n.Move != nil {
		return append(n.Heads.Names(), MoveHeadName)
	}
	return n.Heads.Names()
}

// Names lists the heads' names.
func (hs Heads) Names() (names []string) {
	for _, h := range hs {
		names = append(names, h.Name)
	}
	return names
}

// String returns the names, joined by commas.
func (hs Heads) String() string { return strings.Join(hs.Names(), ",") }

// Size returns the number of outputs of all heads.
func (hs Heads) Size() (size int) {
	for _, h := range hs {
		size += h.Size()
	}
	return size
}

// Link replaces one sample's sums with its outputs.
func (hs Heads) Link(sums []float64) []float64 {
	rest := sums
	for _, h := range hs {
		h.Link.apply(rest[:h.Size()])
		rest = rest[h.Size():]
	}
	return sums
}

// Turn takes one sample's outputs to the other side's view.
func (hs Heads) Turn(outputs []float64) {
	for _, h := range hs {
		if h.Link == Sigmoid {
			outputs[0] = 1 - outputs[0]
		}
		slices.Reverse(outputs[:h.Size()])
		outputs = outputs[h.Size():]
	}
}

// ExpectedScore returns the score that one sample's outputs give.
func ExpectedScore[F float32 | float64](heads Heads, outputs []F) (score float64) {
	for i, points := range heads[0].Points {
		score += points * float64(outputs[i])
	}
	return score
}

// Logit returns the logit of the expected score, given one sample's sums.
func (hs Heads) Logit(sums []float32) float32 {
	if hs[0].Link == Sigmoid {
		return sums[0]
	}
	var own, other float64
	largest := slices.Max(sums[:hs[0].Size()])
	for i, points := range hs[0].Points {
		odds := math.Exp(float64(sums[i] - largest))
		own, other = own+points*odds, other+(1-points)*odds
	}
	return float32(math.Log(own / other))
}

// links names the activation of the last layer in a checkpoint.
func (hs Heads) links() Activation {
	var links []string
	for _, h := range hs {
		links = append(links, string(h.Link))
	}
	return Activation(strings.Join(links, ","))
}

func (hs Heads) validate() error {
	if len(hs) == 0 {
		return errors.New("there is no head")
	}
	for _, h := range hs {
		outOfRange := slices.ContainsFunc(h.Points, func(p float64) bool { return !(p >= 0 && p <= 1) })
		known := h.Link == Sigmoid && slices.Equal(h.Points, Value.Points) || h.Link == Softmax && h.Size() > 1
		if outOfRange || !known {
			return fmt.Errorf("the head %q is neither one sigmoid output nor a softmax over outcomes", h.Name)
		}
	}
	return nil
}

// WithFirstHead returns a network that has only the head which gives the expected score.
func (n *Network) WithFirstHead() *Network {
	alone := *n
	alone.Heads, alone.Layers = n.Heads[:1], slices.Clone(n.Layers)
	last := &alone.Layers[len(n.Layers)-1]
	var weights, biases []float32
	for out := 0; out < last.Out; out += n.Heads.Size() {
		end := out + n.Heads[0].Size()
		weights, biases = append(weights, last.Weight[out*last.In:end*last.In]...), append(biases, last.Bias[out:end]...)
	}
	last.Weight, last.Bias, last.Out = weights, biases, len(biases)
	return &alone
}
