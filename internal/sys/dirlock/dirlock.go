// Package dirlock lets one process at a time write in a folder. The system
// releases the lock of a process that dies.
package dirlock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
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
	return sync.OnceFunc(func() {
		release()
		if statErr != nil {
			_ = os.Remove(dir)
		}
	}), nil
}

func lockFile(path string) (release func(), err error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))
	release = func() {
		err := os.Remove(path)
		_ = lock.Unlock()
		if err != nil {
			_ = os.Remove(path) // Windows removes only what is closed
		}
	}
	for {
		locked, err := lock.TryLock()
		_, cannotOpen := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil && !locked:
			return nil, ErrBusy
		case cannotOpen:
			return nil, err
		case err != nil:
			return release, nil // a file system without locks must still be usable
		}
		// The last holder may have removed the file after we opened it.
		held, _ := lock.Stat()
		if current, err := os.Stat(path); err == nil && os.SameFile(held, current) {
			return release, nil
		}
		_ = lock.Unlock()
	}
}

// Wait is Lock for a caller that waits its turn.
func Wait(ctx context.Context, dir string) (unlock func(), err error) {
	for {
		unlock, err := Lock(dir)
		if !errors.Is(err, ErrBusy) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
