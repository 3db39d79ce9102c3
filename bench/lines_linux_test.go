package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeCollection sorts 5 GB of PGN with --memory 512MB: the
// over-the-board games 49 times, each time with a number before every Event.
// It needs 12 GB of disk.
func BenchmarkLargeCollection(b *testing.B) {
	const copies = 49
	chessmill := currentProgram(b)
	_, text := readWhole(b, otbGames(b))
	for b.Loop() {
		dir := b.TempDir()
		out := filepath.Join(dir, "all.lpgn")
		largeSort(b, chessmill, text, 1, out)
		want := copies * largeCheckOrder(b, out)

		began := time.Now()
		size, peak := largeSort(b, chessmill, text, copies, out)
		b.ReportMetric(size/1e6/time.Since(began).Seconds(), "MB/s")
		b.ReportMetric(size/1e9, "GB")
		b.ReportMetric(peak/1e6, "peak-MB")
		if got := largeCheckOrder(b, out); got < want*999/1000 || got > want { // a game without an Event is the same each time
			b.Errorf("%d games, want %d", got, want)
		}
		if files, _ := os.ReadDir(dir); len(files) != 1 {
			b.Errorf("left behind: %v", files)
		}
	}
}

// largeSort returns the bytes of input, and the most that were resident.
func largeSort(b *testing.B, chessmill string, text []byte, copies int, out string) (size, peak float64) {
	games, feed := io.Pipe()
	defer games.Close()
	go func() {
		for i := range copies {
			n, _ := feed.Write(bytes.ReplaceAll(text, []byte(`[Event "`), fmt.Appendf(nil, `[Event "%02d `, i)))
			size += float64(n)
		}
		feed.Close()
	}()
	var messages strings.Builder
	cmd := exec.Command(chessmill, "pgn2line", "--memory", "512MB", "-", out)
	cmd.Stdin, cmd.Stderr = games, &messages
	peak, err := peakMemory(cmd)
	if err != nil {
		b.Fatalf("%v: %s", err, &messages)
	}
	return size, peak
}

// peakMemory runs a command and returns the most bytes that it had in memory.
func peakMemory(cmd *exec.Cmd) (peak float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	// A child's rusage would include this process's memory from before the exec.
	for ; ; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &peak); !running || err != nil {
			return 1024 * peak, cmd.Wait()
		}
	}
}

// largeCheckOrder counts the lines, which must ascend by tournament and date.
func largeCheckOrder(b *testing.B, path string) (lines int) {
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 1<<20), 1<<20)
	for previous := []byte{}; scanner.Scan(); lines++ {
		key := scanner.Bytes()[:bytes.Index(scanner.Bytes(), []byte(" # "))+len(" # yyyy-mm-dd")]
		if bytes.Compare(key, previous) < 0 {
			b.Fatalf("%q follows %q", key, previous)
		}
		previous = append(previous[:0], key...)
	}
	if err := scanner.Err(); err != nil {
		b.Fatal(err)
	}
	return lines
}
