package dataset

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// Serve answers the Python package, until its requests end. It gives the bytes of a remote
// dataset, checked and read ahead as for any reader, and all that takes the rules of chess.
// A request is a line, in which SHARD is a shard's SHA-256:
//
//	manifest - 0       the manifest
//	index SHARD 0      {"size", "rows", "offsets"}: the file's size, and each chunk's rows and place
//	tail SHARD 0       all that follows the last chunk
//	chunk SHARD N      a chunk as it is stored
//	verify SHARD 0     nothing, if the file has the manifest's SHA-256
//	prefetch SHARD N   has no answer
//	moves SHARD N      of the games table: each game's moves as int16 indexes, and then −1
//	boards SHARD N     twelve bitboards for each row; "history" gives those of that column
//	legal SHARD N      for each row, a bit for each entry of the move table, padded to whole bytes
//	fen SHARD N        a line for each row
//	legal - N          the same for N rows that follow the line, as readPositions takes them; so does "fen"
//
// An answer is the line "ok LENGTH" or "error LENGTH", and that many bytes.
func (d *Dataset) Serve(ctx context.Context, requests io.Reader, answers io.Writer) error {
	s := server{Dataset: d, requests: bufio.NewReader(requests)}
	for {
		line, err := s.requests.ReadString('\n')
		if err != nil {
			return ctx.Err()
		}
		var kind, shard string
		var n int
		if _, err := fmt.Sscan(line, &kind, &shard, &n); err != nil || n < 0 {
			return fmt.Errorf("%.40q is no request", line)
		}
		status := "ok"
		answer, err := s.answer(ctx, kind, shard, n)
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
}

type server struct {
	*Dataset
	requests *bufio.Reader
	rows     Batch
	buffer   []byte
}

func (s *server) answer(ctx context.Context, kind, shard string, n int) ([]byte, error) {
	if kind == "manifest" {
		return json.Marshal(s.Manifest)
	} else if shard == "-" {
		if err := s.readPositions(n); err != nil {
			return nil, err
		}
		return s.applyRules(kind)
	}
	c := Chunk{Shard: slices.IndexFunc(s.Shards, func(s Shard) bool { return s.SHA256 == shard }), Index: n}
	if c.Shard < 0 {
		return nil, fmt.Errorf("%s has changed since it was opened: open it again", s.Dir)
	}
	f, err := s.files[c.Shard]()
	switch {
	case err != nil:
		return nil, err
	case kind == "verify":
		return nil, s.Verify(ctx, c.Shard)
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
		s.Prefetch(c)
		return nil, nil
	case kind != "chunk":
		c.Rows = f.Rows(c.Index)
		return s.derive(kind, c)
	}
	_, _ = s.file(c)
	stored, err := f.Load(c.Index, nil)
	return stored, s.explain(c.Shard, err)
}
