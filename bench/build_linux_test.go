package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/pgn"
)

// BenchmarkBuildScale builds 100 million packed rows in 512 MiB, and a tenth of
// them for comparison. It takes some minutes and 25 GB of disk.
func BenchmarkBuildScale(b *testing.B) {
	chessmill, inputs := currentProgram(b), scaleGames(b, 10, 10_000_000)
	for _, dedupe := range []string{"dedupe=false", "dedupe=true"} {
		b.Run(dedupe, func(b *testing.B) {
			for b.Loop() {
				tenth, whole := scaleBuild(b, chessmill, dedupe, inputs[:1]), scaleBuild(b, chessmill, dedupe, inputs)
				b.Logf("tenth: %+v\nwhole: %+v", tenth, whole)
				b.ReportMetric(whole.peakMB, "peak-MB")
				b.ReportMetric(whole.wall, "ns/row")
				b.ReportMetric(whole.wall/tenth.wall, "x-time-of-a-tenth")
				b.ReportMetric((whole.user+whole.system)/(tenth.user+tenth.system), "x-CPU-of-a-tenth")
			}
		})
	}
}

// scaleGames writes files of so many rows each. A game is a Lichess game's tags
// and opening, played on at random to its real length, so that only positions of
// the opening repeat, as in a real collection.
func scaleGames(b *testing.B, files, rows int) (paths []string) {
	var lichess []*pgn.Game
	for g, err := range pgn.File(fixture.Lichess(b)) {
		if _, faulty := errors.AsType[*pgn.Fault](err); faulty {
			continue
		}
		fixture.Check(b, err)
		lichess = append(lichess, g)
	}
	random, dir := rand.New(rand.NewPCG(1, 2)), b.TempDir()
	for i := range files {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".pgn")))
		file, err := os.Create(paths[i])
		if err != nil {
			b.Fatal(err)
		}
		out := bufio.NewWriterSize(file, 1<<20)
		for written := 0; written < rows; {
			g := lichess[random.IntN(len(lichess))]
			g.SetTag("Date", fmt.Sprint(2000+i, ".01.01"))
			written += scaleGame(out, g, random)
		}
		if err := errors.Join(out.Flush(), file.Close()); err != nil {
			b.Fatal(err)
		}
	}
	return paths
}

func scaleGame(out *bufio.Writer, lichess *pgn.Game, random *rand.Rand) (rows int) {
	const opening = 12
	g := pgn.Game{Tags: lichess.Tags, Start: lichess.Start, Result: lichess.Result}
	var buffer [board.MaxMoves]board.Move
	position := g.Start
	for i, move := range lichess.Moves {
		if i >= opening {
			moves := position.LegalMoves(buffer[:0])
			if len(moves) == 0 {
				break
			}
			move = moves[random.IntN(len(moves))]
		}
		position.Play(move)
		g.Moves = append(g.Moves, move)
	}
	if !position.HasLegalMove() {
		g.Result = position.Outcome()
	}
	_, _ = out.Write(g.AppendPGN(out.AvailableBuffer(), nil)) // Flush reports any error
	return len(g.Moves) + 1
}

type scaleResult struct {
	rows, merged       float64
	wall, user, system float64 // nanoseconds for each row before merging
	peakMB             float64
}

func scaleBuild(b *testing.B, chessmill, dedupe string, inputs []string) scaleResult {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	var out, messages bytes.Buffer
	cmd := exec.Command(chessmill, append([]string{"build-dataset", "--json", "--layout=packed", "--memory=512MiB", "--" + dedupe, "--out", dir}, inputs...)...)
	cmd.Stdout, cmd.Stderr = &out, &messages
	began := time.Now()
	peak, err := peakMemory(cmd)
	var summary build.Summary
	err = errors.Join(err, json.Unmarshal(out.Bytes(), &summary))
	if err != nil {
		b.Fatalf("%v: %s", err, &messages)
	}
	merged := float64(summary.Removed["dedupe"])
	rows, state := buildRows(&summary)+merged, cmd.ProcessState
	perRow := func(d time.Duration) float64 { return float64(d) / rows }
	return scaleResult{rows, merged, perRow(time.Since(began)), perRow(state.UserTime()), perRow(state.SystemTime()), peak / 1e6}
}
