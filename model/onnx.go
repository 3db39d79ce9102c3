package model

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/chessmill/chessmill/internal/network/param"
)

const (
	// Versions that every ONNX runtime since 2020 reads.
	onnxIRVersion = 7
	onnxOpset     = 13
	onnxFloat     = 1 // TensorProto.FLOAT

	maxONNXBytes = math.MaxInt32 // the limit of a protocol buffer
)

// WriteONNX writes n as an ONNX model. Its input "board" is float32, batch ×
// Input.Size(), and its output "value" is batch × 1: what Score returns. The
// checkpoint's metadata is kept under the key "chessmill".
func (n *Network) WriteONNX(w io.Writer) error {
	meta, err := n.metadata()
	if err != nil {
		return err
	}
	if _, ok := n.Perspective(); ok || n.Layers[0].Activation == SCReLU {
		return fmt.Errorf("there is no ONNX form of %v", n)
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
	graph := message{}.text(graphName, n.String()).
		bytes(graphInput, onnxBatch("board", n.Input.Size())).
		bytes(graphOutput, onnxBatch("value", 1))
	in := "board"
	for i, l := range n.Layers {
		sums, out := fmt.Sprintf("layers.%d.sums", i), fmt.Sprintf("layers.%d.out", i)
		if i == len(n.Layers)-1 {
			out = "value"
		}
		transB := onnxAttribute("transB", 2).number(3, 1) // INT, i
		graph = graph.
			bytes(graphInitializer, onnxTensor(param.Weight(i), l.Weight, l.Out, l.In)).
			bytes(graphInitializer, onnxTensor(param.Bias(i), l.Bias, l.Out)).
			bytes(graphNode, onnxNode("Gemm", sums, in, param.Weight(i), param.Bias(i)).bytes(nodeAttribute, transB))
		graph = appendActivation(graph, l.Activation, sums, out)
		in = out
	}
	return graph
}

func appendActivation(graph message, a Activation, in, out string) message {
	if a == ClippedReLU {
		low, high := out+".min", out+".max"
		return graph.
			bytes(graphInitializer, onnxTensor(low, []float32{0})).
			bytes(graphInitializer, onnxTensor(high, []float32{1})).
			bytes(graphNode, onnxNode("Clip", out, in, low, high))
	}
	node := onnxNode(map[Activation]string{LeakyReLU: "LeakyRelu", ReLU: "Relu", Tanh: "Tanh", Sigmoid: "Sigmoid"}[a], out, in)
	if a == LeakyReLU {
		node = node.bytes(nodeAttribute, onnxAttribute("alpha", 1).float(2, leakySlope)) // FLOAT, f
	}
	return graph.bytes(graphNode, node)
}

const nodeAttribute = 5

func onnxNode(op, output string, inputs ...string) (node message) {
	for _, input := range inputs {
		node = node.text(1, input)
	}
	return node.text(2, output).text(3, output).text(4, op) // output, name, op_type
}

func onnxAttribute(name string, kind int) message {
	return message{}.text(1, name).number(20, kind)
}

func onnxTensor(name string, values []float32, shape ...int) (tensor message) {
	for _, size := range shape {
		tensor = tensor.number(1, size) // dims
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, values)      // fails only for other types
	return tensor.number(2, onnxFloat).text(8, name).bytes(9, raw) // data_type, name, raw_data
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
