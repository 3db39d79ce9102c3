package native

import (
	"math"
	"slices"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/kernel"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/model/param"
	"github.com/chessmill/chessmill/train/internal/backend"
)

// moveBlock is how many positions a task of the first phase takes, if there is a move head.
// It is fixed, as it decides the order in which gradients are summed.
const moveBlock = 64

// A moveHead is a model.MoveHead. Each block of positions has its moves described, scored and
// differentiated while they are in the cache. Only the table's gradient waits for the second phase.
type moveHead struct {
	t                         *trainer
	context                   *denseLayer
	activation                kernel.Activation
	table, weights, bias, out *tensor
	transposed                matrix // of weights
	blocks                    []moveResults
}

// moveResults is what a block leaves for the second phase.
type moveResults struct {
	byInput            kernel.Sparse
	delta              matrix // of the units, with a row for each move
	weights, bias, out matrix // gradients
	loss               float64
}

// moveScratch is a worker's memory for the moves of a block.
type moveScratch struct {
	describer features.Describer
	entries   []uint16
	starts    []int32 // of each move in entries
	first     []int   // each position's first move
	played    []int   // each position's move, or −1

	units, hidden, hiddenDelta matrix
	logits, ones               []float32
}

func newMoveHead(t *trainer, h *model.MoveHead, trunk *layer) (*moveHead, error) {
	activation, err := kernel.ActivationNamed(string(h.Hidden.Activation))
	m := &moveHead{
		t: t, activation: activation, context: newDenseLayer(t, h.Context, kernel.Identity, trunk, false),
		table: newRows(h.Table, h.Context.Out), bias: newVector(h.Hidden.Bias), out: newVector(h.Out),
	}
	m.weights = newWeights(h.Hidden.Weight, h.Hidden.In, h.Hidden.Out, m.context.panels()*kernel.Width)
	m.transposed = kernel.NewMatrix[kernel.Row](kernel.Panels(h.Hidden.Out)*kernel.Width, h.Hidden.In)
	m.transpose()
	for name, x := range map[string]*tensor{
		param.MoveContextWeight: m.context.weights, param.MoveContextBias: m.context.bias, param.MoveTable: m.table,
		param.MoveHiddenWeight: m.weights, param.MoveHiddenBias: m.bias, param.MoveOut: m.out,
	} {
		t.tensors[name] = x
	}
	return m, err
}

func squareOf(m matrix, p, q int) *square { return (*square)(m.Panel(q)[p*kernel.Width:]) }

func (m *moveHead) transpose() {
	for p := range m.transposed.Panels {
		for q := range m.weights.value.Panels {
			kernel.Transpose(squareOf(m.transposed, q, p), squareOf(m.weights.value, p, q))
		}
	}
}

func (m *moveHead) reserve(samples int) {
	m.context.reserve(samples)
	for len(m.blocks) < ceilDiv(samples, moveBlock) {
		m.blocks = append(m.blocks, moveResults{weights: m.weights.newMatrix(), bias: m.bias.newMatrix(), out: m.out.newMatrix()})
	}
}

// describe lists the inputs of the positions' moves. It returns their number, padded to whole tiles.
func (s *moveScratch) describe(situations []features.Situation) (rows int) {
	s.entries, s.first, s.played = s.entries[:0], append(s.first[:0], 0), s.played[:0]
	for i := range situations {
		var moves []board.Move
		if situations[i].Played != board.NoMove {
			moves = s.describer.Set(&situations[i])
		}
		for _, move := range moves {
			s.entries = s.describer.AppendMove(s.entries, move)
		}
		s.first, s.played = append(s.first, s.first[i]+len(moves)), append(s.played, slices.Index(moves, situations[i].Played))
	}
	moves := s.first[len(situations)]
	for len(s.starts) <= moves {
		s.starts = append(s.starts, int32(len(s.starts)*features.MoveGroups))
	}
	return max(ceilDiv(moves, kernel.TileRows), 1) * kernel.TileRows
}

// forward leaves the logits of a block's moves in the worker's scratch.
func (m *moveHead) forward(w *worker, from, to int) (s *moveScratch, rows int) {
	if w.moves == nil {
		w.moves = new(moveScratch)
	}
	s, k := w.moves, m.t.kernels
	m.context.forward(from, to)
	if rows = s.describe(m.t.batch.Situations[from:min(to, m.t.batch.Len())]); rows > s.units.Rows {
		room, hidden := rows+rows/4, m.weights.out
		s.units, s.hidden, s.hiddenDelta = kernel.NewMatrix[kernel.Row](room, m.table.out), kernel.NewMatrix[kernel.Row](room, hidden), kernel.NewMatrix[kernel.Row](room, hidden)
		s.logits, s.ones = make([]float32, room), slices.Repeat([]float32{1}, room+board.MaxMoves)
	}
	moves := s.first[len(s.played)]
	w.inputs.Set(s.entries, s.starts[:moves+1], m.table.in)
	for p := range s.units.Panels {
		units, context := s.units.Panel(p)[:rows], m.context.out.Panel(p)[from:]
		for i := range s.played {
			if first, end := s.first[i], s.first[i+1]; end > first {
				k.Gather(units[first:end], context[i:i+1], &w.inputs, first, m.table.value, p)
			}
		}
		clear(units[moves:])
		k.Activate(m.activation, units, units)
	}
	clear(s.logits[:rows])
	k.Mul(kernel.Product{C: s.hidden, To: rows, Bias: m.bias.vector(), Done: func(q int) {
		hidden := s.hidden.Panel(q)[:rows]
		k.Activate(m.activation, hidden, hidden)
		k.Dot(s.logits[:rows], hidden, &m.out.vector()[q])
	}}, s.units, m.weights.value)
	clear(s.logits[moves:rows])
	return s, rows
}

// softmax turns logits into chances, and returns the log loss of one of them.
func softmax(logits []float32, played int) (loss float64) {
	largest, own := slices.Max(logits), logits[played]
	var total float32
	for i, logit := range logits {
		logits[i] = float32(math.Exp(float64(max(logit-largest, -40)))) // a smaller one would lead to denormals
		total += logits[i]
	}
	for i := range logits {
		logits[i] /= total
	}
	return math.Log(float64(total)) - float64(own-largest)
}

// learn takes a block forward and backward, and sets the derivatives by the trunk's outputs.
func (m *moveHead) learn(w *worker, from, to int) {
	s, rows := m.forward(w, from, to)
	r, k, scale := &m.blocks[from/moveBlock], m.t.kernels, 1/float32(m.t.batch.Len())
	deltas := s.logits[:rows]
	r.loss = 0
	for i, played := range s.played {
		if chances := deltas[s.first[i]:s.first[i+1]]; played >= 0 {
			r.loss += softmax(chances, played)
			chances[played]--
		} else {
			clear(chances)
		}
	}
	for i := range deltas {
		deltas[i] *= scale
	}

	for q := range s.hidden.Panels {
		hidden, delta, bias, out := s.hidden.Panel(q)[:rows], s.hiddenDelta.Panel(q)[:rows], &r.bias.Panel(0)[q], &r.out.Panel(0)[q]
		*bias, *out = kernel.Row{}, kernel.Row{}
		k.WeightedSum(out, deltas, hidden)
		k.Outer(delta, deltas, &m.out.vector()[q])
		k.ActivateGradient(m.activation, delta, hidden)
		k.WeightedSum(bias, s.ones[:rows], delta)
		for p := range s.units.Panels {
			k.MulTransposed(squareOf(r.weights, p, q), s.units.Panel(p)[:rows], delta)
		}
	}
	if rows > r.delta.Rows {
		r.delta = kernel.NewMatrix[kernel.Row](rows+rows/4, m.table.out)
	}
	k.Mul(kernel.Product{C: r.delta, To: rows, Done: func(p int) {
		delta := r.delta.Panel(p)[:rows]
		k.ActivateGradient(m.activation, delta, s.units.Panel(p)[:rows])
		m.sumByPosition(m.context.delta.Panel(p)[from:to], delta, s)
	}}, s.hiddenDelta, m.transposed)
	r.byInput.SetTransposed(s.entries, s.starts[:s.first[len(s.played)]+1], m.table.in, 0, r.delta.Rows)
	m.context.products.backward(kernel.Product{C: m.context.in.delta, From: from, To: to, Done: func(int) {}})
}

func (m *moveHead) sumByPosition(sums, delta []kernel.Row, s *moveScratch) {
	clear(sums)
	for i := range s.played {
		moves, sum := delta[s.first[i]:s.first[i+1]], sums[i:i+1]
		fours := len(moves) &^ 3
		m.t.kernels.WeightedSum(&sum[0], s.ones[:fours], moves[:fours])
		for rest := fours; rest < len(moves); rest++ {
			m.t.kernels.Add(sum, sum, moves[rest:rest+1])
		}
	}
}

// updates returns the head's tasks for the second phase.
func (m *moveHead) updates(threads int) []func(*worker) {
	tasks, cuts := m.context.updates(threads), ceilDiv(tasksPerThread*threads, m.context.panels())
	for p := range m.context.panels() {
		for i := range cuts {
			tasks = append(tasks, func(w *worker) { m.updateTable(w, p, i, cuts) })
		}
	}
	return append(tasks, m.updateHidden)
}

// updateTable takes part i of n of a panel. It goes block by block, as a block's deltas fit the cache.
func (m *moveHead) updateTable(w *worker, p, i, n int) {
	from, to := share(m.table.in, i, n)
	if len(w.gradient) < to-from {
		w.gradient = kernel.Aligned[kernel.Row](to - from + 1)
	}
	var sum []kernel.Row
	for b := range m.t.blocks() {
		m.t.kernels.Gather(w.gradient[:to-from], sum, &m.blocks[b].byInput, from, m.blocks[b].delta.Only(p), 0)
		sum = w.gradient[:to-from]
	}
	m.t.apply(m.table, p, from, sum)
}

func (m *moveHead) updateHidden(*worker) {
	total := &m.blocks[0]
	update := func(x *tensor, of func(*moveResults) matrix) {
		for p := range x.value.Panels {
			sum := of(total).Panel(p)
			for b := 1; b < m.t.blocks(); b++ {
				m.t.kernels.Add(sum, sum, of(&m.blocks[b]).Panel(p))
			}
			m.t.apply(x, p, 0, sum)
		}
	}
	update(m.weights, func(r *moveResults) matrix { return r.weights })
	update(m.bias, func(r *moveResults) matrix { return r.bias })
	update(m.out, func(r *moveResults) matrix { return r.out })
	m.transpose()
}

func (m *moveHead) meanLoss() (sum float64) {
	for b := range m.t.blocks() {
		sum += m.blocks[b].loss
	}
	return sum / float64(m.t.batch.Len())
}

// Guess implements backend.Guesser.
func (t *trainer) Guess(b *backend.Batch, guesses []backend.Guess) {
	for first := 0; first < b.Len(); first += predictSamples {
		t.begin(b.Slice(first, min(first+predictSamples, b.Len())))
		blocks := t.blocks()
		t.pool.run(blocks, func(w *worker, task int) {
			from, to := t.block(task, blocks)
			t.forward(w, from, to)
			s, _ := t.moves.forward(w, from, to)
			for i, played := range s.played {
				guess := backend.Guess{}
				if logits := s.logits[s.first[i]:s.first[i+1]]; played >= 0 {
					for k, logit := range logits {
						if logit > logits[played] || logit == logits[played] && k <= played {
							guess.Rank++
						}
					}
					guess.Moves, guess.LogLoss = len(logits), softmax(logits, played)
				}
				guesses[first+from+i] = guess
			}
		})
	}
}
