package train_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/formats/sample"
	"github.com/chessmill/chessmill/train"
)

func trainerFile(t *testing.T, name string, from, to, gap int) string {
	path := filepath.Join(t.TempDir(), name)
	fixture.TrainerFile(t, path, fixture.Games(t, from, to), gap)
	return path
}

func samplePGN(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "games.pgn")
	fixture.Check(t, os.WriteFile(path, sample.PGN, 0o666))
	return path
}

func builtInputs(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "input_*"))) }

func TestARunOnFilesResumesExactlyWithAnyThreads(t *testing.T) {
	config := small(trainerFile(t, "a.binpack", 0, 70, 7), trainerFile(t, "b.bf", 70, 100, 0), fixture.Dataset(t, fixture.Games(t, 100, 120)))
	config.Epochs, config.EpochSize, config.Weights, config.Threads = 4, 5555, []float64{1, 0.5, 2}, 1
	whole := run(t, config)
	if built := builtInputs(whole.Dir); len(built) > 0 {
		t.Errorf("rows were written to %v", built)
	}
	config.Threads = 3
	dir := interrupted(t, config, 2)
	must(resume(t.Context(), dir))
	if !bytes.Equal(must(os.ReadFile(checkpoint(dir, 3))), must(os.ReadFile(checkpoint(whole.Dir, 3)))) {
		t.Error("the networks differ")
	}
}

func TestWeightsSayHowOftenRowsAreUsed(t *testing.T) {
	games := fixture.Games(t, 0, 40)
	config := small(fixture.Dataset(t, games[:20]), fixture.Dataset(t, games[20:]))
	config.Weights, config.Epochs = []float64{0.25, 3}, 1
	want := math.Round(0.25*float64(fixture.Open(t, config.Datasets[0]).Rows[dataset.Train])) + 3*float64(fixture.Open(t, config.Datasets[1]).Rows[dataset.Train])
	if got := run(t, config).Epochs[0].Samples; got != int64(want) {
		t.Errorf("an epoch has %d samples, want %v", got, want)
	}
}

func TestRowsReadInPlaceJudgeOnlyIfTheyCan(t *testing.T) {
	quick := func(inputs ...string) train.Config {
		config := small(inputs...)
		config.Epochs, config.EpochSize = 1, 200
		return config
	}
	ordered := trainerFile(t, "ordered.bf", 0, 200, 0)
	for _, path := range []string{ordered, trainerFile(t, "gaps.binpack", 0, 200, 3)} {
		if s := run(t, quick(path)); s.JudgedOn != train.OnVal || s.ValGames > 40 {
			t.Errorf("%s is judged on %d %s games: %s", path, s.ValGames, s.JudgedOn, s.LeftOut)
		}
	}

	records := slices.Collect(slices.Chunk(must(os.ReadFile(ordered)), 32))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	shuffled := filepath.Join(t.TempDir(), "shuffled.bf")
	fixture.Check(t, os.WriteFile(shuffled, bytes.Join(records, nil), 0o666))
	// The same games with other gaps fall into other splits.
	again := []string{trainerFile(t, "a.binpack", 0, 200, 0), trainerFile(t, "b.binpack", 0, 200, 9)}
	for _, inputs := range [][]string{{shuffled}, again} {
		if s := run(t, quick(inputs...)); s.JudgedOn == train.OnVal || s.LeftOut == "" {
			t.Errorf("%v is judged on %d %s games", inputs, s.ValGames, s.JudgedOn)
		}
	}

	config := quick(again[1])
	config.Init = run(t, quick(again[0])).BestPath()
	if s := run(t, config); s.JudgedOn == train.OnVal {
		t.Errorf("the games that --init learnt judge: %s", s.LeftOut)
	}
}

func TestAMisreadFileIsAnError(t *testing.T) {
	path := trainerFile(t, "reversed.bf", 0, 100, 0)
	data := must(os.ReadFile(path))
	for at := 26; at < len(data); at += 32 {
		data[at] = 2 - data[at] // the result
	}
	fixture.Check(t, os.WriteFile(path, data, 0o666))
	_, err := train.Run(t.Context(), t.TempDir(), small(path))
	wantError(t, err, "results run against the material", "--result-view")
}

func TestBuiltInputsLastAsLongAsTheirRun(t *testing.T) {
	config := small(samplePGN(t))
	config.Epochs, config.MaxGames = 1, 30
	dir := run(t, config).Dir
	first := builtInputs(dir)

	config.Force, config.MaxGames, config.Features = true, 20, []string{"board", "history"}
	_, err := train.Run(t.Context(), dir, config)
	wantError(t, err, "holds no history")
	if kept := builtInputs(dir); len(first) != 1 || !slices.Equal(kept, first) {
		t.Fatalf("a start that failed leaves %v, want %v", kept, first)
	}

	config.Features = nil
	must(train.Run(t.Context(), dir, config))
	second := builtInputs(dir)
	if len(second) != 1 || second[0] == first[0] {
		t.Fatalf("a run in place of another leaves %v", second)
	}

	// Either the file or what was built from it is enough to resume.
	fixture.Check(t, os.RemoveAll(second[0]))
	must(resume(t.Context(), dir, func(c *train.Config) { c.Epochs = 2 }))
	fixture.Check(t, os.Remove(config.Datasets[0]))
	must(resume(t.Context(), dir, func(c *train.Config) { c.Epochs = 3 }))

	fixture.Check(t, train.Remove(dir))
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("Remove leaves %v", left)
	}
}
