package search

import "errors"

// LoadNetwork returns the evaluation by the network in a checkpoint file.
func LoadNetwork(string) (Evaluation, error) { return nil, errors.ErrUnsupported }
