package uci

import "errors"

// Retry calls search, and once more if it fails with a [*Fault]: the engine is
// then a new one, so a second fault is likely the position's doing.
func Retry(search func() error) error {
	err := search()
	if _, faulty := errors.AsType[*Fault](err); faulty {
		return search()
	}
	return err
}
