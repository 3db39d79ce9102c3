package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

// BenchmarkLines times the collection tools as whole programs, from a file to a
// file, on 103 MB of over-the-board games. sort gets the same lines unsorted.
// Unlike the peers, chessmill syncs an output that it is given by name.
func BenchmarkLines(b *testing.B) {
	sort, grep, chessmill := testenv.Program(b, "sort"), testenv.Program(b, "grep"), currentProgram(b)
	games, _ := readWhole(b, otbGames(b))
	dir := b.TempDir()
	unsorted, sorted, out := filepath.Join(dir, "unsorted.lpgn"), filepath.Join(dir, "sorted.lpgn"), filepath.Join(dir, "out")
	linesRun(b, out, chessmill, "pgn2line", "-n", games.Path, unsorted)
	linesRun(b, out, chessmill, "pgn2line", games.Path, sorted)
	info, err := os.Stat(sorted)
	if err != nil {
		b.Fatal(err)
	}

	b.Run("pgn2line", func(b *testing.B) {
		for b.Loop() {
			ours, peer := linesRace(b, out, []string{chessmill, "pgn2line", "--force", games.Path, out}, []string{sort, unsorted})
			b.ReportMetric(float64(games.Size)/1e6/ours, "MB/s")
			b.ReportMetric(peer, "sort-s")
			b.ReportMetric(ours/peer, "x-time-of-sort")
		}
	})
	b.Run("line2pgn", func(b *testing.B) {
		for b.Loop() {
			ours, _ := linesRace(b, out, []string{chessmill, "line2pgn", "--force", sorted, out}, nil)
			b.ReportMetric(float64(info.Size())/1e6/ours, "MB/s")
		}
	})
	for _, word := range []string{"Carlsen", "Tal", "Wijk aan Zee", "London"} {
		b.Run("wordsearch/"+word, func(b *testing.B) {
			for b.Loop() {
				// Without -a, grep stops at a match because the games hold a zero byte.
				ours, peer := linesRace(b, out, []string{chessmill, "wordsearch", word, sorted}, []string{grep, "-a", "-w", word, sorted})
				b.ReportMetric(float64(info.Size())/1e6/ours, "MB/s")
				b.ReportMetric(peer, "grep-s")
				b.ReportMetric(ours/peer, "x-time-of-grep")
			}
		})
	}
}

// linesRace runs two commands in turn five times, and returns their median seconds.
func linesRace(b *testing.B, out string, ours, peer []string) (ourSeconds, peerSeconds float64) {
	var ourTimes, peerTimes [5]float64
	for i := range ourTimes {
		ourTimes[i] = linesRun(b, out, ours...)
		if peer != nil {
			peerTimes[i] = linesRun(b, out, peer...)
		}
	}
	slices.Sort(ourTimes[:])
	slices.Sort(peerTimes[:])
	return ourTimes[2], peerTimes[2]
}

// linesRun times a command whose standard output is a new file.
func linesRun(b *testing.B, out string, command ...string) (seconds float64) {
	_ = os.Remove(out)
	file, err := os.Create(out)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	var messages bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = file, &messages, append(os.Environ(), "LC_ALL=C")
	began := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%v: %v: %s", command, err, &messages)
	}
	return time.Since(began).Seconds()
}
