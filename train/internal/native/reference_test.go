package native

import (
	"math"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// activate returns an activation's value and slope.
func activate(a model.Activation, x float64) (y, slope float64) {
	switch {
	case a == "": // the value head
		y = 1 / (1 + math.Exp(-x))
		return y, y * (1 - y)
	case a == model.Tanh:
		y = math.Tanh(x)
		return y, 1 - y*y
	case a == model.LeakyReLU && x <= 0:
		return 0.01 * x, 0.01
	case a == model.ClippedReLU && x >= 1:
		return 1, 0
	case x <= 0:
		return 0, 0
	}
	return x, 1
}

// reference is backpropagation as in a textbook: dense, in float64, and one
// sample at a time.
func reference(net *model.Network, b *backend.Batch, kind backend.Loss) (scores []float32, loss float64, gradients backend.Tensors) {
	gradients = backend.Tensors{}
	for _, p := range net.Parameters() {
		gradients[p.Name] = make([]float32, len(p.Values))
	}
	n := float64(b.Len())
	for s := range b.Len() {
		values, slopes := referenceForward(net, b.Sample(s))
		score, target := values[len(net.Layers)][0], float64(b.Targets[s])
		scores = append(scores, float32(score))
		delta := []float64{2 * (score - target) / n}
		if kind == backend.MSE {
			loss += (score - target) * (score - target) / n
		} else {
			loss -= (target*math.Log(score) + (1-target)*math.Log(1-score)) / n
			delta[0] = ((1-target)/(1-score) - target/score) / n
		}
		for k := len(net.Layers) - 1; k >= 0; k-- {
			l := net.Layers[k]
			weight, bias := gradients[param.Weight(k)], gradients[param.Bias(k)]
			before := make([]float64, l.In)
			for o, d := range delta {
				d *= slopes[k][o]
				bias[o] += float32(d)
				for i, x := range values[k] {
					weight[o*l.In+i] += float32(d * x)
					before[i] += d * float64(l.Weight[o*l.In+i])
				}
			}
			delta = before
		}
	}
	return scores, loss, gradients
}

// referenceForward returns the input and each layer's outputs, and the slopes
// of the activations.
func referenceForward(net *model.Network, entries []uint16) (values, slopes [][]float64) {
	in := make([]float64, net.Input.Size())
	for _, e := range entries {
		in[e&^backend.Negative] += 1 - 2*float64(e/backend.Negative)
	}
	values = append(values, in)
	for _, l := range net.Layers {
		out, slope := make([]float64, l.Out), make([]float64, l.Out)
		for o := range out {
			sum := float64(l.Bias[o])
			for i, x := range in {
				sum += x * float64(l.Weight[o*l.In+i])
			}
			out[o], slope[o] = activate(l.Activation, sum)
		}
		values, slopes, in = append(values, out), append(slopes, slope), out
	}
	return values, slopes
}

// referenceAdam takes step n on the weights of net as PyTorch documents it.
func referenceAdam(net *model.Network, gradients backend.Tensors, state *backend.State, config backend.Config, rate float64) {
	state.Steps++
	n := float64(state.Steps)
	for k, weights := range backend.Weights(net) {
		for i := range weights {
			w, g := float64(weights[i]), float64(gradients[k][i])
			if config.Decoupled {
				w -= rate * config.WeightDecay * w
			} else {
				g += config.WeightDecay * w
			}
			m := backend.Beta1*float64(state.Mean[k][i]) + (1-backend.Beta1)*g
			v := backend.Beta2*float64(state.MeanSquare[k][i]) + (1-backend.Beta2)*g*g
			w -= rate * m / (1 - math.Pow(backend.Beta1, n)) / (math.Sqrt(v/(1-math.Pow(backend.Beta2, n))) + backend.Epsilon)
			weights[i], state.Mean[k][i], state.MeanSquare[k][i] = float32(w), float32(m), float32(v)
		}
	}
}
