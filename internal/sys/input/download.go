package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// maxRetries is how many requests in a row may fail without bringing a byte.
const maxRetries = 6

// Tests shorten these.
var (
	stallTime  = time.Minute
	firstPause = 250 * time.Millisecond // each later one is twice as long
)

var (
	errStalled = errors.New("the server has stopped sending")
	errChanged = errors.New("the file has changed on the server since it was first read; start again")
)

// A fetchError names its URL, and is no sign of a damaged file.
type fetchError struct{ error }

func (e fetchError) Unwrap() error { return e.error }

// A transientError is a failure that is worth a retry.
type transientError struct {
	error
	retryAfter time.Duration
}

// A download reads a range of a remote file, with as many requests as that takes.
type download struct {
	source      Source
	offset, end int64
	learning    bool // the next answer is the first, and fills in source.Remote

	ctx    context.Context
	cancel context.CancelFunc

	body     io.ReadCloser // nil between requests
	header   http.Header   // of the latest answer
	skip     int64         // bytes of body that lie before offset
	request  context.Context
	hangUp   context.CancelCauseFunc
	watchdog *time.Timer // runs only while the server is awaited
	err      error
}

func (d *download) Read(p []byte) (int, error) {
	for failures := 0; d.err == nil; {
		n, err := d.readOnce(p)
		if err != nil {
			d.disconnect()
		}
		transient, isTransient := errors.AsType[transientError](err)
		switch {
		case !failed(err):
			d.err = err
		case n > 0: // the next call finds out whether it can go on
		case d.ctx.Err() != nil:
			d.fail(d.ctx.Err())
		case !isTransient:
			d.fail(err)
		case d.offset > 0 && d.source.Remote.Version == "":
			d.fail(fmt.Errorf("the connection broke after %d bytes (%w), and without an ETag or Last-Modified from the server it is not safe to go on; try again, or download the file", d.offset, err))
		case failures == maxRetries:
			d.fail(fmt.Errorf("%w; gave up at byte %d after %d tries", err, d.offset, failures+1))
		case transient.retryAfter > longestWait:
			d.fail(fmt.Errorf("%w, and asks to wait %v; try again then", err, transient.retryAfter.Round(time.Second)))
		default:
			d.pause(max(firstPause<<failures, transient.retryAfter), err)
			failures++
		}
		if n > 0 || err == nil {
			return n, nil
		}
	}
	return 0, d.err
}

// readOnce returns io.EOF only at the true end.
func (d *download) readOnce(p []byte) (int, error) {
	if d.offset == d.end {
		return 0, io.EOF
	}
	if d.body == nil {
		d.request, d.hangUp = context.WithCancelCause(d.ctx)
		hangUp := d.hangUp
		d.watchdog = time.AfterFunc(stallTime, func() { hangUp(errStalled) })
		err := d.connect()
		d.watchdog.Stop()
		if err != nil || len(p) == 0 {
			return 0, err
		}
	}
	if d.end >= 0 {
		p = p[:min(int64(len(p)), d.end-d.offset)]
	}
	for d.skip > 0 && len(p) > 0 {
		n, err := d.readBody(p[:min(int64(len(p)), d.skip)])
		d.skip -= int64(n)
		if err != nil {
			return 0, d.broken(err)
		}
	}
	n, err := d.readBody(p)
	d.offset += int64(n)
	switch length := d.source.Remote.Length; {
	case d.offset == d.end, d.offset == length, length < 0 && err != nil && !failed(err):
		return n, io.EOF
	case err != nil:
		return n, d.broken(err)
	}
	return n, nil
}

func (d *download) readBody(p []byte) (int, error) {
	d.watchdog.Reset(stallTime)
	defer d.watchdog.Stop()
	return d.body.Read(p)
}

func (d *download) broken(err error) error {
	switch {
	case errors.Is(context.Cause(d.request), errStalled):
		err = errStalled
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the server closed the connection")
	}
	return transientError{error: err}
}

func (d *download) fail(err error) { d.err = fetchError{fmt.Errorf("%s: %w", d.source.Path, err)} }

func (d *download) pause(length time.Duration, cause error) {
	client.CloseIdleConnections() // they may have gone silent too
	if length >= quietWait {
		note(d.ctx, fmt.Sprintf("%s: %v; waiting %v before the next try", d.source.Path, cause, length.Round(time.Second)))
	}
	select {
	case <-time.After(length):
	case <-d.ctx.Done():
	}
}

func (d *download) disconnect() {
	if d.body != nil {
		d.body.Close()
		d.body = nil
	}
	if d.hangUp != nil {
		d.hangUp(nil)
	}
}

// Close may be called during a Read, as a decoder reads ahead.
func (d *download) Close() error {
	d.cancel()
	return nil
}
