package mine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/engine/internal/jobtest"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/dev/ucitest"
	outputs "github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
)

func TestMain(m *testing.M) {
	ucitest.MainIfAsked()
	os.Exit(m.Run())
}

const builtIn = ""

var materialNetwork = testenv.Root("testdata", "checkpoints", "format1.safetensors")

// newJob returns options that write to a new folder, and find much in little time.
func newJob(t *testing.T, games string, engine string) Options {
	dir := t.TempDir()
	rules := withTiers([3]Tier{{2000, 300}, {300, 100}, {100, 0}})
	rules.KeepObviousCaptures = true
	return Options{
		Inputs: []string{games}, Rules: rules, WorkDir: dir,
		Engines: Engines{Program: engine, Limits: uci.Limits{Nodes: 1000}, Workers: 2},
		Files:   Files{filepath.Join(dir, "kept.epd"), filepath.Join(dir, "kept.pgn"), filepath.Join(dir, "dull.epd")},
	}
}

func mustRun(t *testing.T, o Options) Summary {
	t.Helper()
	summary, err := Mine(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

// interrupt runs a job until it has done the given number of positions.
func interrupt(t *testing.T, o Options, positions int64) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Progress = func(_ string, done, _ int64) {
		if done >= positions {
			cancel()
		}
	}
	if _, err := Mine(ctx, o); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted job gave %v", err)
	}
}

func TestWalkLength(t *testing.T) {
	late := *jobtest.Position(t, "4k3/pppppppp/8/8/8/8/PPPPPPPP/4K3 b - - 0 40")
	for _, c := range []struct {
		start                   board.Position
		length, startMove, want int
	}{
		{board.Start(), 92, 16, 63},
		{board.Start(), 30, 16, 1},
		{board.Start(), 29, 16, 0},
		{board.Start(), 10, 1, 10},
		{board.Start(), 10, -5, 10},
		{late, 10, 16, 10},
		{late, 10, 42, 8},
	} {
		g := game{Game: pgn.Game{Start: c.start, Moves: make([]board.Move, c.length)}}
		if got := g.examined(c.startMove); got != int64(c.want) {
			t.Errorf("%d half-moves from ply %d, start move %d: %d positions, want %d", c.length, c.start.Ply(), c.startMove, got, c.want)
		}
	}
}

func TestSameBytesForAnyWorkers(t *testing.T) {
	chess960 := *jobtest.Position(t, "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9")
	for _, c := range []struct {
		engine string
		start  board.Position
	}{{"built-in", board.Start()}, {"built-in", chess960}, {"stockfish", board.Start()}, {"stockfish", chess960}, {"toga2", board.Start()}} {
		t.Run(c.engine, func(t *testing.T) {
			engine := builtIn
			if c.engine != "built-in" {
				engine = testenv.Program(t, c.engine)
			}
			games := jobtest.RandomGames(t, c.start, 4, 50)
			one, three := newJob(t, games, engine), newJob(t, games, engine)
			one.Engines.Workers, three.Engines.Workers = 1, 3
			summary := mustRun(t, one)
			mustRun(t, three)
			jobtest.ExpectSameFiles(t, three.WorkDir, one.WorkDir)
			files := jobtest.Contents(t, one.WorkDir)
			if n := strings.Count(files["kept.epd"]+files["dull.epd"], " acs 0; "); n == 0 || int64(n) != summary.Kept+summary.Dull || summary.Engine.Restarts != 0 {
				t.Errorf("%d records, %+v", n, summary)
			}
		})
	}
}

// Each round is interrupted further on, and then made to look killed: the
// files lose an end that the journal has, and the journal gains half an entry.
func TestResumeLosesAndDoublesNothing(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 40, 60)
	whole, broken := newJob(t, games, builtIn), newJob(t, games, builtIn)
	for _, o := range []Options{whole, broken} {
		jobtest.Write(t, o.Files.EPD, []byte("an earlier line without its end, r"))
	}
	want := mustRun(t, whole)
	random := rand.New(rand.NewPCG(3, 4))
	for done := int64(150); done < want.Positions-600; done += 100 {
		interrupt(t, broken, done)
		for name, text := range jobtest.Contents(t, broken.WorkDir) {
			if strings.HasSuffix(name, ".journal") {
				text += `{"Number":`
			} else if !strings.Contains(name, ".resume") {
				text = text[:max(40, len(text)-random.IntN(700))]
			}
			jobtest.Write(t, filepath.Join(broken.WorkDir, name), []byte(text))
		}
	}
	shown := int64(0)
	broken.Kept, broken.Engines.Workers = func(*Find) { shown++ }, 1
	got := mustRun(t, broken)
	jobtest.ExpectSameFiles(t, broken.WorkDir, whole.WorkDir)
	if got.Resumed == 0 || got.Engine.Searches >= want.Engine.Searches || shown != want.Kept || !maps.Equal(got.Skipped, want.Skipped) {
		t.Errorf("%d shown\ngot  %+v\nwant %+v", shown, got, want)
	}
}

func TestMiningAgainDoublesNothing(t *testing.T) {
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 6, 60), builtIn)
	first := mustRun(t, o)
	for _, newline := range []string{"\n", "\r\n"} {
		for name, text := range jobtest.Contents(t, o.WorkDir) {
			jobtest.Write(t, filepath.Join(o.WorkDir, name), []byte(strings.ReplaceAll(text, "\n", newline)))
		}
		before := jobtest.Contents(t, o.WorkDir)
		again := mustRun(t, o)
		if first.Kept == 0 || first.Known != 0 || again.Known != first.Kept || !maps.Equal(jobtest.Contents(t, o.WorkDir), before) {
			t.Errorf("lines that end in %q: %+v, then %+v", newline, first, again)
		}
	}
	o.Inputs = []string{jobtest.RandomGames(t, board.Start(), 12, 60)} // the same six, and six more
	more := mustRun(t, o)
	if lines := strings.Count(jobtest.Contents(t, o.WorkDir)["kept.epd"], "\n"); more.Kept <= first.Kept || int64(lines) != more.Kept {
		t.Errorf("%d records of %d kept positions", lines, more.Kept)
	}
}

func TestResumeKeepsWhatOthersAppended(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 30, 60)
	o := newJob(t, games, builtIn)
	interrupt(t, o, 100)
	jobtest.Write(t, o.Files.EPD, []byte(jobtest.Contents(t, o.WorkDir)["kept.epd"]+"someone else's line\n"))
	summary := mustRun(t, o)
	if text := jobtest.Contents(t, o.WorkDir)["kept.epd"]; !strings.Contains(text, "\nsomeone") || int64(strings.Count(text, "\n")) != summary.Kept+1 {
		t.Errorf("%d kept, but:\n%s", summary.Kept, text)
	}
}

func TestCompressedFilesAreAppendedToAndResumed(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 10, 60)
	plain := newJob(t, games, builtIn)
	mustRun(t, plain)
	want := "an unended line\n" + jobtest.Contents(t, plain.WorkDir)["kept.epd"]
	for _, ending := range []string{".zst", ".gz"} {
		o := newJob(t, games, builtIn)
		o.Files.EPD += ending
		before := outputs.Pack(o.Files.EPD, []byte("an unended line"))
		jobtest.Write(t, o.Files.EPD, before[:len(before)-1])
		if _, err := Mine(t.Context(), o); err == nil || !strings.Contains(err.Error(), "cut off or damaged") {
			t.Errorf("a damaged %s gave %v", ending, err)
		}
		jobtest.Write(t, o.Files.EPD, before)
		interrupt(t, o, 100)
		saved := sizeOf(o.Files.EPD)
		mustRun(t, o)
		file, err := outputs.Open(o.Files.EPD)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(file)
		file.Close()
		if err != nil || string(got) != want || saved == int64(len(before)) {
			t.Errorf("%s had %d bytes when interrupted, and then %v and\n%s\nwant\n%s", ending, saved, err, got, want)
		}
	}
}

func TestResumeRefusesChangedGames(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 30, 60)
	o := newJob(t, games, builtIn)
	interrupt(t, o, 100)
	text, _ := os.ReadFile(games)
	for _, changed := range [][]byte{bytes.Replace(text, []byte("Player"), []byte("Other"), 1), nil} {
		jobtest.Write(t, games, changed)
		if _, err := Mine(t.Context(), o); !errors.Is(err, errInputChanged) {
			t.Errorf("got %v", err)
		}
	}
	jobtest.Write(t, games, text)
	if mustRun(t, o).Resumed == 0 {
		t.Error("the journal was lost")
	}
}

// The first job fails at its commit, when all of its games are searched.
func TestResumeChecksAPipeToo(t *testing.T) {
	text, _ := os.ReadFile(jobtest.RandomGames(t, board.Start(), 3, 60))
	whole, piped := newJob(t, "-", builtIn), newJob(t, "-", builtIn)
	for _, o := range []*Options{&whole, &piped} {
		o.Stdin, o.Dataset = bytes.NewReader(text), filepath.Join(o.WorkDir, "shards")
	}
	want := mustRun(t, whole)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := piped
	interrupted.Progress = func(stage string, _, _ int64) {
		if !strings.HasPrefix(stage, "mining") {
			cancel()
		}
	}
	if _, err := Mine(ctx, interrupted); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted job gave %v", err)
	}
	piped.Stdin = bytes.NewReader(bytes.Replace(text, []byte("Player"), []byte("Other"), 1))
	if _, err := Mine(t.Context(), piped); !errors.Is(err, errInputChanged) {
		t.Errorf("other games gave %v", err)
	}
	piped.Stdin = bytes.NewReader(text)
	if got := mustRun(t, piped); got.Resumed != want.Positions || got.Engine.Searches != 0 || got.Games.Kept != 3 {
		t.Errorf("%+v", got)
	}
	jobtest.ExpectSameFiles(t, piped.WorkDir, whole.WorkDir)
}

func TestAChangedNetworkMakesAnotherJob(t *testing.T) {
	e := examiner{Options: &Options{Engines: Engines{Weights: filepath.Join(t.TempDir(), "best.safetensors")}}}
	keyWith := func(weights string) string {
		jobtest.Write(t, e.Engines.Weights, []byte(weights))
		return fmt.Sprint(e.identity("engine"))
	}
	if first, second, again := keyWith("a"), keyWith("b"), keyWith("a"); first == second || first != again {
		t.Errorf("the keys are %s, %s and %s", first, second, again)
	}
}

func TestSameJobTwiceAtOnce(t *testing.T) {
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 1, 32), builtIn)
	second := o
	o.Progress = func(string, int64, int64) {
		if _, err := Mine(t.Context(), second); err == nil || !strings.Contains(err.Error(), "another chessmill process") {
			t.Errorf("the second job gave %v", err)
		}
	}
	mustRun(t, o)
}

func TestFaultsCostOnlyTheirPosition(t *testing.T) {
	engine := ucitest.Program(t, `
		once go  w
		info depth 9 multipv 2 score cp 590 time 7 pv $2
		!exit
		on go  b
		bestmove a1a1`)
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 1, 4), engine)
	o.Rules.StartMove, o.Engines.Workers = 1, 1
	if s := mustRun(t, o); s.Kept != 2 || s.Skipped["engine_fault"] != 2 || s.Engine.Searches != 9 {
		t.Errorf("%+v", s)
	}
}

func TestEngineThatCannotRestartEndsTheJob(t *testing.T) {
	engine := ucitest.Program(t, "once uci\nuciok\nonce uci\nuciok\non uci\n!exit\nonce go\n!exit")
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 60, 60), engine)
	if _, err := Mine(t.Context(), o); err == nil || !strings.Contains(err.Error(), "does not speak UCI") {
		t.Errorf("got %v", err)
	}
}

func TestScreenOnlyRemoves(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 8, 60)
	full, screened := newJob(t, games, builtIn), newJob(t, games, builtIn)
	full.Engines.Limits.Nodes, screened.Engines.Limits.Nodes = 10000, 10000
	screened.Screen = Screen{Nodes: 500, Margin: 50}
	all, some := mustRun(t, full), mustRun(t, screened)
	if some.Kept == 0 || some.Engine.Nodes > all.Engine.Nodes*3/4 {
		t.Errorf("full %+v\nscreened %+v", all, some)
	}
	records := jobtest.Contents(t, full.WorkDir)["kept.epd"]
	for record := range strings.Lines(jobtest.Contents(t, screened.WorkDir)["kept.epd"]) {
		if !strings.Contains(records, record) {
			t.Errorf("only with the screen: %s", record)
		}
	}
}

func TestTheBuiltInScreenCostsTheEngineNothing(t *testing.T) {
	games := jobtest.RandomGames(t, board.Start(), 8, 60)
	var folders []string
	for _, workers := range []int{1, 3} {
		o := newJob(t, games, ucitest.Program(t, ""))
		o.Screen, o.Engines.Workers = Screen{Nodes: 200, Margin: 50, BuiltIn: true}, workers
		s := mustRun(t, o)
		if searched := s.Kept + s.Dull + s.Skipped["not_quiet"]; searched == 0 || s.Engine.Searches != searched || s.Skipped["screened_out"] < searched {
			t.Errorf("%+v", s)
		}
		folders = append(folders, o.WorkDir)
	}
	jobtest.ExpectSameFiles(t, folders[0], folders[1])
}

// The network counts material, and the engine calls every position level.
func TestDisagreement(t *testing.T) {
	engine := ucitest.Program(t, "on go\ninfo depth 1 multipv 1 score cp 0 time 0 pv $1\nbestmove $1")
	for fen, want := range map[string]int{"4k3/p7/8/8/8/8/P7/4K3 w - - 0 20": 0, "4k3/p7/8/8/8/8/P7/1QQ1K3 w - - 0 20": 2} {
		games := filepath.Join(t.TempDir(), "game.pgn")
		jobtest.Write(t, games, []byte(`[FEN "`+fen+`"]`+"\n\n20. a3 a6 *"))
		o := newJob(t, games, engine)
		var finds []*Find
		o.Model, o.Disagree, o.Kept = materialNetwork, 0.3, func(f *Find) { finds = append(finds, f) }
		if s := mustRun(t, o); len(finds) != want || s.Disagreements != int64(want) {
			t.Errorf("%s: %+v", fen, s)
		}
		for _, f := range finds {
			if overrates := f.Position.Turn() == board.White; overrates != (f.Disagreement > 0) {
				t.Errorf("%s: %+.3f", f.Position.FEN(), f.Disagreement)
			}
		}
	}
}

// The two networks differ only in their unit, which the built-in engine's scores then have.
func TestDisagreementIgnoresTheEnginesUnit(t *testing.T) {
	var scales []float64
	for _, factor := range []float64{1, 3} {
		net, err := model.Load(materialNetwork)
		if err != nil {
			t.Fatal(err)
		}
		net.EvalScale /= factor
		o, path := newJob(t, jobtest.RandomGames(t, board.Start(), 1, 10), ""), filepath.Join(t.TempDir(), "net.safetensors")
		o.Model, o.Disagree, o.Engines.Options = materialNetwork, 0.3, []uci.Option{{Name: "EvalFile", Value: path}}
		e, err := newExaminer(&o)
		if err := errors.Join(err, net.Save(path), e.fitScales(t.Context())); err != nil {
			t.Fatal(err)
		}
		scales = append(scales, e.scale)
	}
	if ratio := scales[0] / scales[1]; ratio < 2.8 || ratio > 3.2 {
		t.Errorf("got the scales %v", scales)
	}
}

// The served model likes every position by three pawns.
func TestAModelEngineStandsInForTheNetwork(t *testing.T) {
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 2, 40), "")
	o.ModelEngine, o.Disagree = ucitest.Program(t, "on go\ninfo depth 1 score cp 300 pv $1\nbestmove $1"), 0.2
	o.Kept = func(f *Find) {
		want := 0.7511 - 1/(1+math.Exp(-0.00368208*float64(f.Best)))
		if f.Disagreement != 0 && (math.Abs(f.Disagreement-want) > 1e-3 || math.Abs(want) < 0.199) {
			t.Errorf("%s: %+.4f, want %+.4f", f.Position.FEN(), f.Disagreement, want)
		}
	}
	if s := mustRun(t, o); s.Disagreements == 0 {
		t.Errorf("%+v", s)
	}
	o.ModelEngine = ucitest.Program(t, "on go\nbestmove $1")
	if _, err := Mine(t.Context(), o); err == nil || !strings.Contains(err.Error(), "--model-engine gave no score") {
		t.Errorf("a model without scores: %v", err)
	}
}

func TestPositionFilters(t *testing.T) {
	o := newJob(t, jobtest.RandomGames(t, board.Start(), 3, 20), ucitest.Program(t, ""))
	o.Rules.StartMove, o.Filters.Movers, o.Filters.PerGame = 1, []string{`Player "A"`}, 4
	o.Kept = func(f *Find) {
		if f.Position.Turn() != board.White {
			t.Errorf("kept %s", f.Position.FEN())
		}
	}
	if s := mustRun(t, o); s.Kept != 12 || s.Engine.Searches != 12 {
		t.Errorf("%+v", s)
	}
	o.Filters.MaxEval = 599
	if s := mustRun(t, o); s.Kept != 0 || s.Skipped["max_eval"] != 12 {
		t.Errorf("%+v", s)
	}
}

// The job runs in a copy of this process, which is killed at ever later points.
func TestKilledJobGoesOn(t *testing.T) {
	const variable = "MINE_TEST_JOB"
	if text := os.Getenv(variable); text != "" {
		var o Options
		if err := json.Unmarshal([]byte(text), &o); err != nil {
			t.Fatal(err)
		}
		o.Progress = func(stage string, done, _ int64) { fmt.Println(strings.Fields(stage)[0], done) }
		mustRun(t, o)
		return
	}
	games := jobtest.RandomGames(t, board.Start(), 20, 60)
	whole, killed := newJob(t, games, builtIn), newJob(t, games, builtIn)
	whole.Dataset, killed.Dataset = filepath.Join(whole.WorkDir, "shards"), filepath.Join(killed.WorkDir, "shards")
	want := mustRun(t, whole)
	job, _ := json.Marshal(killed)
	for _, point := range []int64{0, 100, 300, want.Positions} {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+string(job))
		out, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		for stage, done := "", int64(-1); done < point; {
			if _, err := fmt.Fscanln(out, &stage, &done); err != nil {
				t.Fatalf("the job ended before position %d: %v", point, err)
			}
		}
		_, _ = child.Process.Kill(), child.Wait()
		if _, err := os.Stat(filepath.Join(killed.Dataset, "manifest.json")); err == nil {
			break // too quick for the kill
		}
	}
	if journals, _ := filepath.Glob(filepath.Join(killed.WorkDir, "*.resume")); len(journals) > 0 {
		mustRun(t, killed)
	}
	jobtest.ExpectSameFiles(t, killed.WorkDir, whole.WorkDir)
}
