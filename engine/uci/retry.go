package uci

import "errors"

// Retry calls search, and once more if it fails with a [*Fault]: the engine has then been restarted,
// so a second fault is probably caused by the position.
func Retry(search func() error) error {
	err := search()
	if _, faulty := errors.AsType[*Fault](err); faulty {
		return search()
	}
	return err
}
