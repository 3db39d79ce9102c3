// Package builtin holds the network that the built-in engine has unless it is
// given another. It learnt from its own games; docs/engine.md has the recipe.
package builtin

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"sync"

	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/quantised"
)

// Name is what commands call the network.
const Name = "builtin"

// These are as "chessmill export" writes them.
var (
	//go:embed network.bin
	weights []byte
	//go:embed network.json
	shape []byte
)

// Network returns a copy of the network.
func Network() (*model.Network, error) {
	s, err := quantised.ParseShape(shape)
	if err != nil {
		return nil, err
	}
	net, err := quantised.Read(bytes.NewReader(weights), s)
	if err != nil {
		return nil, err
	}
	return net.Network(), nil
}

// Load is [model.Load], but for Name, which gives the built-in network.
func Load(checkpoint string) (*model.Network, error) {
	if checkpoint == Name {
		return Network()
	}
	return model.Load(checkpoint)
}

var load = sync.OnceValue(func() (evaluation search.Evaluation) {
	net, err := Network()
	if err == nil {
		evaluation, err = search.Network(net)
	}
	if err != nil {
		panic(fmt.Errorf("the built-in network: %w", err)) // a test loads the same bytes
	}
	return evaluation
})

// Evaluation is a search.Evaluation. The first call unpacks the network.
func Evaluation() search.Evaluator { return load()() }

// Describe names the network by its content, for a dataset's manifest.
func Describe() string { return fmt.Sprintf("%s sha256:%x", Name, sha256.Sum256(weights)) }

// Evaluations are those that the built-in engine can be given by name.
var Evaluations = map[string]search.Evaluation{Name: Evaluation, "piece-square": search.PieceSquare, "material": search.Material}
