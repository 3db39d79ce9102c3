package model

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/chessmill/chessmill/model/param"
)

const (
	// Versions that every ONNX runtime since 2020 reads.
	onnxIRVersion = 7
	onnxOpset     = 13
	onnxFloat     = 1 // TensorProto.FLOAT
	onnxInt64     = 7

	maxONNXBytes = math.MaxInt32 // the limit of a protocol buffer
)

// WriteONNX writes n as an ONNX model. Its input "board" is float32, batch ×
// Input.Size(), and its output "value" is batch × 1: what Score returns. Every other
// head is an output of its name. The checkpoint's metadata is kept under the key "chessmill". A perspective network
// must know the mover, so it is written as if Input.Flip were set.
func (n *Network) WriteONNX(w io.Writer) error {
	if n.Move != nil {
		return errors.New("ONNX cannot hold a network with a move head")
	}
	if _, ok := n.Perspective(); ok && n.Validate() == nil {
		flipped := *n.Folded()
		flipped.Input.Flip = true
		n = &flipped
	}
	meta, err := n.metadata()
	if err != nil {
		return err
	}
	model := message{}.
		number(1, onnxIRVersion).                               // ir_version
		text(2, "chessmill").                                   // producer_name
		bytes(7, n.onnxGraph()).                                // graph
		bytes(8, message{}.number(2, onnxOpset)).               // opset_import
		bytes(14, message{}.text(1, metadataKey).text(2, meta)) // metadata_props
	if len(model) > maxONNXBytes {
		return fmt.Errorf("a network of shape %v is beyond the 2 GiB that an ONNX file holds", n)
	}
	_, err = w.Write(model)
	return err
}

// The fields of a GraphProto.
const (
	graphNode        = 1
	graphName        = 2
	graphInitializer = 5
	graphInput       = 11
	graphOutput      = 12
)

func (n *Network) onnxGraph() message {
	g := &onnxGraph{message: message{}.text(graphName, n.String()).bytes(graphInput, onnxBatch("board", n.Input.Size()))}
	for _, p := range n.Parameters() {
		g.constant(p.Name, onnxFloat, littleEndian(p.Values), p.Shape...)
	}
	views, ownBucket := g.views(n)
	for i, view := range views {
		views[i] = g.activation(n.Layers[0].Activation, g.linear(0, view))
	}
	sums := g.concat(views...)
	for k := 1; k < len(n.Layers); k++ {
		sums = g.activation(n.Layers[k].Activation, g.linear(k, sums))
	}
	g.heads(n.Heads, ownBucket(sums))
	return g.message
}

// heads adds the outputs, of which "value" is always the first.
func (g *onnxGraph) heads(heads Heads, sums string) {
	g.message = g.message.bytes(graphOutput, onnxBatch(Value.Name, 1))
	first := 0
	for _, h := range heads {
		own := g.columns(sums, h.Size(), func(i int) int { return first + i })
		g.node(map[Activation]string{Sigmoid: "Sigmoid", Softmax: "Softmax"}[h.Link], h.Name, []string{own})
		if first += h.Size(); h.Name != Value.Name {
			g.message = g.message.bytes(graphOutput, onnxBatch(h.Name, h.Size()))
		}
	}
	if h := heads[0]; h.Name != Value.Name {
		var points []float32
		for _, p := range h.Points {
			points = append(points, float32(p))
		}
		g.node("MatMul", Value.Name, []string{h.Name, g.floats(points, h.Size(), 1)})
	}
}

// An onnxGraph is a GraphProto being written. Its methods add a node or a
// constant, and return the name of the result.
type onnxGraph struct {
	message message
	names   int
}

func (g *onnxGraph) name() string {
	g.names++
	return fmt.Sprint("t", g.names)
}

func (g *onnxGraph) linear(layer int, in string) string {
	return g.node("Gemm", g.name(), []string{in, param.Weight(layer), param.Bias(layer)}, onnxInt("transB", 1))
}

func (g *onnxGraph) activation(a Activation, in string) string {
	switch a {
	case "":
		return in
	case LeakyReLU:
		alpha := message{}.text(1, "alpha").number(20, 1).float(2, leakySlope) // name, type FLOAT, f
		return g.node("LeakyRelu", g.name(), []string{in}, alpha)
	case ClippedReLU:
		return g.op("Clip", in, g.floats([]float32{0}), g.floats([]float32{1}))
	case SCReLU:
		clipped := g.activation(ClippedReLU, in)
		return g.op("Mul", clipped, clipped)
	}
	return g.op(map[Activation]string{ReLU: "Relu", Tanh: "Tanh"}[a], in)
}

func (g *onnxGraph) op(op string, inputs ...string) string { return g.node(op, g.name(), inputs) }

func (g *onnxGraph) node(op, output string, inputs []string, attributes ...message) string {
	var node message
	for _, input := range inputs {
		node = node.text(1, input)
	}
	node = node.text(2, output).text(3, output).text(4, op) // output, name, op_type
	for _, attribute := range attributes {
		node = node.bytes(5, attribute)
	}
	g.message = g.message.bytes(graphNode, node)
	return output
}

func onnxInt(name string, value int) message {
	return message{}.text(1, name).number(20, 2).number(3, value) // name, type INT, i
}

func (g *onnxGraph) floats(values []float32, shape ...int) string {
	return g.constant(g.name(), onnxFloat, littleEndian(values), shape...)
}

func (g *onnxGraph) constant(name string, dataType int, raw []byte, shape ...int) string {
	var tensor message
	for _, size := range shape {
		tensor = tensor.number(1, size) // dims
	}
	g.message = g.message.bytes(graphInitializer, tensor.number(2, dataType).text(8, name).bytes(9, raw)) // data_type, name, raw_data
	return name
}

func littleEndian(values []float32) []byte {
	raw, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for other types
	return raw
}

// onnxBatch describes a float32 input or output of any number of rows.
func onnxBatch(name string, columns int) message {
	shape := message{}.bytes(1, message{}.text(2, "batch")).bytes(1, message{}.number(1, columns)) // dim_param, dim_value
	tensorType := message{}.number(1, onnxFloat).bytes(2, shape)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensorType))
}

// A message is an encoded protocol buffer, whose methods append a field. The
// fields' numbers are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) float(field protowire.Number, value float32) message {
	return protowire.AppendFixed32(protowire.AppendTag(m, field, protowire.Fixed32Type), math.Float32bits(value))
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}
