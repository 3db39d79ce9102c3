// Package dirlock lets one process at a time write in a folder. The system
// releases the lock of a process that dies.
package dirlock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Name is the file that exists in a folder while it is locked.
const Name = ".chessmill-lock"

// ErrBusy is wrapped by the error for a folder that is locked already.
var ErrBusy = errors.New("is being written by another chessmill process")

// Lock creates dir if need be and locks it, without waiting. unlock also
// removes dir if Lock created it and it is empty; further calls do nothing.
func Lock(dir string) (unlock func(), err error) {
	_, statErr := os.Stat(dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	release, err := lockFile(filepath.Join(dir, Name))
	if errors.Is(err, ErrBusy) {
		return nil, fmt.Errorf("%s %w, which holds its lock; wait for that one to end, or choose another folder", dir, ErrBusy)
	} else if err != nil {
		return nil, err
	}
	held := true
	return func() {
		if !held {
			return
		}
		held = false
		release()
		if statErr != nil {
			_ = os.Remove(dir)
		}
	}, nil
}

// Wait is Lock for a caller that waits its turn.
func Wait(ctx context.Context, dir string) (unlock func(), err error) {
	for {
		if unlock, err = Lock(dir); !errors.Is(err, ErrBusy) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
