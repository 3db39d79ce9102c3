package dataset

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
)

// Serve gives the Python package the bytes of a remote dataset, checked and read
// ahead as for any reader. It answers requests of one line each until they end:
//
//	manifest 0 0       the manifest
//	index SHARD 0      {"size", "rows", "offsets"}: the file's size, and each chunk's rows and place
//	tail SHARD 0       all that follows the last chunk
//	chunk SHARD N      a chunk as it is stored
//	verify SHARD 0     nothing, if the file has the manifest's SHA-256
//	prefetch SHARD N   has no answer
//
// An answer is the line "ok LENGTH" or "error LENGTH", and that many bytes.
func (d *Dataset) Serve(ctx context.Context, requests io.Reader, answers io.Writer) error {
	for lines := bufio.NewScanner(requests); lines.Scan(); {
		var kind string
		var c Chunk
		if _, err := fmt.Sscan(lines.Text(), &kind, &c.Shard, &c.Index); err != nil || c.Shard < 0 || c.Index < 0 {
			return fmt.Errorf("%.40q is no request", lines.Text())
		}
		status := "ok"
		answer, err := d.answer(ctx, kind, c)
		if kind == "prefetch" {
			continue
		}
		if err != nil {
			status, answer = "error", []byte(err.Error())
		}
		if _, err := fmt.Fprintln(answers, status, len(answer)); err != nil {
			return err
		}
		if _, err := answers.Write(answer); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (d *Dataset) answer(ctx context.Context, kind string, c Chunk) ([]byte, error) {
	if kind == "manifest" {
		return json.Marshal(d.Manifest)
	}
	if c.Shard >= len(d.Shards) {
		return nil, fmt.Errorf("there is no shard %d", c.Shard)
	}
	f, err := d.files[c.Shard]()
	switch {
	case err != nil:
		return nil, err
	case kind == "verify":
		return nil, d.Verify(ctx, c.Shard)
	case kind == "tail":
		return f.Tail()
	case kind == "index":
		rows, offsets := make([]int, f.Chunks()), make([]int64, f.Chunks())
		for i := range rows {
			rows[i] = f.Rows(i)
			offsets[i], _ = f.Span(i)
		}
		return json.Marshal(map[string]any{"size": f.Storage.Size, "rows": rows, "offsets": offsets})
	case c.Index >= f.Chunks():
		return nil, fmt.Errorf("there is no chunk %d", c.Index)
	case kind == "prefetch":
		d.Prefetch(c)
		return nil, nil
	}
	_, _ = d.file(c)
	stored, err := f.Load(c.Index, nil)
	return stored, d.explain(c.Shard, err)
}
