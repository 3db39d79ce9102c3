package graph

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// A graph is a network's loss and gradients for a fixed number of rows. A
// smaller batch leaves the spare rows with no share in the loss.
type graph struct {
	rows, width int

	// What the caller fills in. Gorgonia reads these and the network in place.
	inputs  [][]float32 // for each view, rows × width
	targets []float32   // rows
	shares  []float32   // rows: each row's weight in the loss

	// For a perspective network.
	perspective *features.Perspective
	shared      [2][]float32 // for each view, rows × 768: the factoriser's inputs
	buckets     []float32    // rows × output buckets: 1 for each row's own

	scores, loss gorgonia.Value
	gradients    map[string]*gorgonia.Value // by the parameters' names
	machine      gorgonia.VM
}

func newGraph(net *model.Network, loss backend.Loss, rows int) (g *graph, err error) {
	// The formulas below use gorgonia.Must, whose panic becomes an error here.
	defer func() {
		if cause := recover(); cause != nil {
			g, err = nil, fmt.Errorf("gorgonia cannot build the network %v: %v", net, cause)
		}
	}()
	rows = max(rows, 2) // gorgonia takes a single row for a vector
	set, err := features.New(net.FeatureSet, net.Input)
	if err != nil {
		return nil, err
	}
	width := net.Layers[0].In
	g = &graph{rows: rows, width: width, targets: make([]float32, rows), shares: make([]float32, rows)}
	nodes := gorgonia.NewGraph()
	matrix := func(name string, values []float32, rows, columns int) *gorgonia.Node {
		value := tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(values))
		return gorgonia.NewMatrix(nodes, tensor.Float32, gorgonia.WithName(name), gorgonia.WithShape(rows, columns), gorgonia.WithValue(value))
	}
	var parameters gorgonia.Nodes
	parameter := func(name string, values []float32, rows int) *gorgonia.Node {
		parameters = append(parameters, matrix(name, values, rows, len(values)/rows))
		return parameters[len(parameters)-1]
	}
	var views gorgonia.Nodes
	for view := range set.Views() {
		g.inputs = append(g.inputs, make([]float32, rows*width))
		views = append(views, matrix(fmt.Sprint("inputs", view), g.inputs[view], rows, width))
	}

	var sums *gorgonia.Node
	if perspective, ok := set.(*features.Perspective); ok {
		g.perspective = perspective
		sums = g.perspectiveLogits(net, views, matrix, parameter)
	} else {
		x := views[0]
		for k, layer := range net.Layers {
			weight, bias := parameter(param.Weight(k), layer.Weight, layer.Out), parameter(param.Bias(k), layer.Bias, 1)
			sums = plusBias(timesTransposed(x, weight), bias)
			if k < len(net.Layers)-1 {
				x = must(activations[layer.Activation](sums))
			}
		}
	}
	x := must(gorgonia.Sigmoid(sums))
	losses := rowLosses(loss, sums, x, matrix("targets", g.targets, rows, 1))
	mean := must(gorgonia.Sum(must(gorgonia.HadamardProd(losses, matrix("shares", g.shares, rows, 1)))))
	gorgonia.Read(x, &g.scores)
	gorgonia.Read(mean, &g.loss)

	gradients, err := gorgonia.Grad(mean, parameters...)
	if err != nil {
		return nil, fmt.Errorf("gorgonia cannot differentiate the network %v: %w", net, err)
	}
	g.gradients = map[string]*gorgonia.Value{}
	for i, node := range gradients {
		value := new(gorgonia.Value)
		gorgonia.Read(node, value)
		g.gradients[parameters[i].Name()] = value
	}
	g.machine = gorgonia.NewTapeMachine(nodes)
	return g, nil
}

var must = gorgonia.Must

func timesTransposed(x, weight *gorgonia.Node) *gorgonia.Node {
	return must(gorgonia.Mul(x, must(gorgonia.Transpose(weight))))
}

func plusBias(x, bias *gorgonia.Node) *gorgonia.Node {
	return must(gorgonia.BroadcastAdd(x, bias, nil, []byte{0}))
}

var activations = map[model.Activation]func(*gorgonia.Node) (*gorgonia.Node, error){
	model.LeakyReLU:   func(x *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.LeakyRelu(x, 0.01) },
	model.ReLU:        gorgonia.Rectify,
	model.ClippedReLU: clippedReLU,
	model.Tanh:        gorgonia.Tanh,
	model.SCReLU:      func(x *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Square(must(clippedReLU(x))) },
}

func clippedReLU(x *gorgonia.Node) (*gorgonia.Node, error) {
	excess := must(gorgonia.Rectify(must(gorgonia.Sub(x, gorgonia.NewConstant(float32(1))))))
	return gorgonia.Sub(must(gorgonia.Rectify(x)), excess)
}

func rowLosses(loss backend.Loss, logits, scores, targets *gorgonia.Node) *gorgonia.Node {
	if loss == backend.BCE {
		// −t log σ(z) − (1 − t) log(1 − σ(z)) = softplus(z) − t z, which stays finite.
		return must(gorgonia.Sub(must(gorgonia.Softplus(logits)), must(gorgonia.HadamardProd(targets, logits))))
	}
	return must(gorgonia.Square(must(gorgonia.Sub(scores, targets))))
}

// run computes the scores, the loss and the gradients of a batch that fits.
func (g *graph) run(b *backend.Batch) error {
	for _, inputs := range slices.Concat(g.inputs, g.shared[:], [][]float32{g.buckets}) {
		clear(inputs)
	}
	clear(g.shares)
	copy(g.targets, b.Targets)
	for row := range b.Len() {
		g.shares[row] = 1 / float32(b.Len())
		if g.perspective != nil {
			g.setViews(b, row)
			continue
		}
		for _, input := range b.Sample(row) {
			value := float32(1)
			if input&backend.Negative != 0 {
				value = -1
			}
			g.inputs[0][row*g.width+int(input&^backend.Negative)] = value
		}
	}
	g.machine.Reset()
	if err := g.machine.RunAll(); err != nil {
		return fmt.Errorf("gorgonia: %w", err)
	}
	return nil
}

// floats returns the elements of v, which gorgonia gives bare if there is one.
func floats(v gorgonia.Value) []float32 {
	if single, ok := v.Data().(float32); ok {
		return []float32{single}
	}
	return v.Data().([]float32)
}
