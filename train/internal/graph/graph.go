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
	net        *model.Network
	set        features.Set
	rows       int
	nodes      *gorgonia.ExprGraph
	parameters gorgonia.Nodes

	// What run fills in, a row for each sample. Gorgonia reads these and the network in place.
	inputs, shared  [][]float32 // for each view: the first layer's inputs, and the factoriser's
	buckets         []float32   // 1 for the outputs of the row's bucket
	targets, shares [][]float32 // for each head: the targets, and the row's weight in the loss

	moves moveGraph

	sums, loss gorgonia.Value
	gradients  map[string]*gorgonia.Value // by the parameters' names
	machine    gorgonia.VM
}

func newGraph(net *model.Network, loss backend.Loss, rows, moves int) (g *graph, err error) {
	// The formulas below use gorgonia.Must, whose panic becomes an error here.
	defer func() {
		if cause := recover(); cause != nil {
			g, err = nil, fmt.Errorf("gorgonia cannot build the network %v: %v", net, cause)
		}
	}()
	g = &graph{net: net, rows: max(rows, 2), nodes: gorgonia.NewGraph()} // gorgonia takes a single row for a vector
	if g.set, err = features.New(net.FeatureSet, net.Input); err != nil {
		return nil, err
	}
	x := g.firstLayer()
	var trunk *gorgonia.Node
	for k := 1; k < len(net.Layers); k++ {
		trunk = x
		x = plusBias(timesTransposed(x, g.parameter(param.Weight(k))), g.parameter(param.Bias(k)))
		x = activate(net.Layers[k].Activation, x)
	}
	sums := g.ownBucket(x)
	mean := g.meanLoss(sums, loss)
	if g.moves.room = max(moves, 2); net.Move != nil {
		mean = plus(mean, g.moveLoss(trunk))
	}
	gorgonia.Read(sums, &g.sums)
	gorgonia.Read(mean, &g.loss)

	gradients, err := gorgonia.Grad(mean, g.parameters...)
	if err != nil {
		return nil, fmt.Errorf("gorgonia cannot differentiate the network %v: %w", net, err)
	}
	g.gradients = map[string]*gorgonia.Value{}
	for i, node := range gradients {
		value := new(gorgonia.Value)
		gorgonia.Read(node, value)
		g.gradients[g.parameters[i].Name()] = value
	}
	g.machine = gorgonia.NewTapeMachine(g.nodes)
	return g, nil
}

func (g *graph) matrix(name string, values []float32, columns int) *gorgonia.Node {
	rows := len(values) / columns
	value := tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(values))
	return gorgonia.NewMatrix(g.nodes, tensor.Float32, gorgonia.WithName(name), gorgonia.WithShape(rows, columns), gorgonia.WithValue(value))
}

// input adds a matrix with a row for each sample to a list of those that run fills in.
func (g *graph) input(name string, list *[][]float32, columns int) *gorgonia.Node {
	*list = append(*list, make([]float32, g.rows*columns))
	return g.matrix(fmt.Sprint(name, len(*list)), (*list)[len(*list)-1], columns)
}

// ones returns a constant matrix that is 1 where is says so, and otherwise 0.
func (g *graph) ones(name string, rows, columns int, is func(row, column int) bool) *gorgonia.Node {
	values := make([]float32, rows*columns)
	for i := range values {
		if is(i/columns, i%columns) {
			values[i] = 1
		}
	}
	return g.matrix(name, values, columns)
}

func (g *graph) parameter(name string) *gorgonia.Node {
	all := g.net.Parameters()
	p := all[slices.IndexFunc(all, func(p model.Parameter) bool { return p.Name == name })]
	g.parameters = append(g.parameters, g.matrix(name, p.Values, p.Shape[len(p.Shape)-1]))
	return g.parameters[len(g.parameters)-1]
}

// firstLayer applies it to each view, and returns the results side by side.
func (g *graph) firstLayer() (all *gorgonia.Node) {
	first, views := g.net.Layers[0], g.set.Views()
	weight, bias := g.parameter(param.Weight(0)), g.parameter(param.Bias(0))
	var factoriser *gorgonia.Node
	if g.net.Factoriser != nil {
		factoriser = g.parameter(param.Factoriser)
	}
	for view := range views {
		x := plusBias(timesTransposed(g.input("inputs", &g.inputs, first.In), weight), bias)
		if factoriser != nil {
			x = must(gorgonia.Add(x, timesTransposed(g.input("shared", &g.shared, features.PieceSquares), factoriser)))
		}
		if x = activate(first.Activation, x); views == 1 {
			return x
		}
		place := g.ones(fmt.Sprint("place", view), first.Out, views*first.Out, func(unit, column int) bool { return column == view*first.Out+unit })
		all = plus(all, must(gorgonia.Mul(x, place)))
	}
	return all
}

// ownBucket picks each row's own bucket from the sums of all.
func (g *graph) ownBucket(sums *gorgonia.Node) *gorgonia.Node {
	size, all := g.net.Heads.Size(), sums.Shape()[1]
	if all == size {
		return sums
	}
	g.buckets = make([]float32, g.rows*all)
	own := must(gorgonia.HadamardProd(sums, g.matrix("buckets", g.buckets, all)))
	return must(gorgonia.Mul(own, g.ones("fold", all, size, func(row, column int) bool { return row%size == column })))
}

// meanLoss adds up the losses of all heads.
func (g *graph) meanLoss(all *gorgonia.Node, loss backend.Loss) (mean *gorgonia.Node) {
	first := 0
	for _, h := range g.net.Heads {
		sums, targets := all, g.input("targets", &g.targets, h.Size())
		if len(g.net.Heads) > 1 {
			sums = must(gorgonia.Mul(all, g.ones("of "+h.Name, all.Shape()[1], h.Size(), func(row, column int) bool { return row == first+column })))
		}
		var losses *gorgonia.Node
		switch {
		case h.Link == model.Softmax:
			total := must(gorgonia.Mul(must(gorgonia.Exp(sums)), g.ones("sum "+h.Name, h.Size(), h.Size(), func(int, int) bool { return true })))
			losses = must(gorgonia.HadamardProd(targets, must(gorgonia.Sub(must(gorgonia.Log(total)), sums))))
		case loss == backend.BCE:
			// −t log σ(z) − (1 − t) log(1 − σ(z)) = softplus(z) − t z, which stays finite.
			losses = must(gorgonia.Sub(must(gorgonia.Softplus(sums)), must(gorgonia.HadamardProd(targets, sums))))
		default:
			losses = must(gorgonia.Square(must(gorgonia.Sub(must(gorgonia.Sigmoid(sums)), targets))))
		}
		mean = plus(mean, must(gorgonia.Sum(must(gorgonia.HadamardProd(losses, g.input("shares", &g.shares, h.Size()))))))
		first += h.Size()
	}
	return mean
}

var must = gorgonia.Must

// plus adds x to a sum, which may be nil.
func plus(sum, x *gorgonia.Node) *gorgonia.Node {
	if sum == nil {
		return x
	}
	return must(gorgonia.Add(sum, x))
}

func timesTransposed(x, weight *gorgonia.Node) *gorgonia.Node {
	return must(gorgonia.Mul(x, must(gorgonia.Transpose(weight))))
}

func plusBias(x, bias *gorgonia.Node) *gorgonia.Node {
	return must(gorgonia.BroadcastAdd(x, bias, nil, []byte{0}))
}

func activate(a model.Activation, x *gorgonia.Node) *gorgonia.Node {
	switch a {
	case model.LeakyReLU:
		return must(gorgonia.LeakyRelu(x, 0.01))
	case model.ReLU:
		return must(gorgonia.Rectify(x))
	case model.ClippedReLU:
		excess := must(gorgonia.Rectify(must(gorgonia.Sub(x, gorgonia.NewConstant(float32(1))))))
		return must(gorgonia.Sub(must(gorgonia.Rectify(x)), excess))
	case model.SCReLU:
		return must(gorgonia.Square(activate(model.ClippedReLU, x)))
	case model.Tanh:
		return must(gorgonia.Tanh(x))
	}
	return x // the last layer has none
}

// run computes the sums, the loss and the gradients of a batch that fits.
func (g *graph) run(b *backend.Batch) error {
	for _, values := range slices.Concat(g.inputs, g.shared, g.targets, g.shares, [][]float32{g.buckets}) {
		clear(values)
	}
	for row := range b.Len() {
		g.setInputs(b, row)
		if len(b.Targets) > 0 {
			g.setTargets(b, row)
		}
	}
	if g.net.Move != nil {
		g.setMoves(b)
	}
	g.machine.Reset()
	if err := g.machine.RunAll(); err != nil {
		return fmt.Errorf("gorgonia: %w", err)
	}
	return nil
}

func (g *graph) setInputs(b *backend.Batch, row int) {
	inputs := b.Sample(row)
	length := len(inputs) / g.set.Views()
	for i, input := range inputs {
		view, index, value := i/length, int(input&^backend.Negative), float32(1)
		if input&backend.Negative != 0 {
			value = -1
		}
		g.inputs[view][row*g.set.Size()+index] = value
		if g.shared != nil {
			g.shared[view][row*features.PieceSquares+index%features.PieceSquares] = value
		}
	}
	for size, i := g.net.Heads.Size(), 0; i < size && g.buckets != nil; i++ {
		g.buckets[(row*g.set.Buckets()+g.set.BucketOf(length))*size+i] = 1
	}
}

func (g *graph) setTargets(b *backend.Batch, row int) {
	targets := b.Targets[row*g.net.Heads.Size():]
	for k, h := range g.net.Heads {
		for i, target := range targets[:h.Size()] {
			if target == target {
				g.targets[k][row*h.Size()+i], g.shares[k][row*h.Size()+i] = target, float32(backend.OutcomeWeight(g.net))/float32(b.Len())
			}
		}
		targets = targets[h.Size():]
	}
}

// floats returns the elements of v, which gorgonia gives bare if there is one.
func floats(v gorgonia.Value) []float32 {
	if single, ok := v.Data().(float32); ok {
		return []float32{single}
	}
	return v.Data().([]float32)
}
