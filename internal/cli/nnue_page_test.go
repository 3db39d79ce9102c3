package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/model"
)

func TestTheManualsInferenceInCAgreesWithPredict(t *testing.T) {
	cc := testenv.Program(t, "cc")
	page, err := os.ReadFile(testenv.Root("docs", "nnue.md"))
	fixture.Check(t, err)
	program := regexp.MustCompile("(?s)```c\r?\n(.*?)```").FindStringSubmatch(string(page))[1]
	var positions []board.Position
	for _, game := range fixture.Games(t, 0, 20) {
		for _, p := range game.Positions() {
			positions = append(positions, *p)
		}
	}
	var fens strings.Builder
	for _, p := range positions {
		fmt.Fprintln(&fens, p.FEN())
	}

	mirrored, whole := "0,1,2,3,4,4,5,5"+strings.Repeat(",6", 24), strings.Repeat("0,1,2,", 21)+"1"
	for _, c := range []struct {
		shape  model.Perspective
		qa, qb int
		edits  []string // what a reader would change in the program
	}{
		{shape: model.Perspective{Hidden: 256}},
		{
			model.Perspective{Hidden: 24, KingBuckets: mirrored, OutputBuckets: 8, Factoriser: true}, 0, 0,
			[]string{"N = 256, K = 1, B = 1, MIRRORED = 0", "N = 24, K = 7, B = 8, MIRRORED = 1", "{0}", "{" + mirrored + "}"},
		},
		{
			model.Perspective{Hidden: 7, KingBuckets: whole, OutputBuckets: 3, Activation: model.ClippedReLU}, 181, 100,
			[]string{"N = 256, K = 1, B = 1", "N = 7, K = 3, B = 3", "SCRELU = 1, QA = 255, QB = 64", "SCRELU = 0, QA = 181, QB = 100", "{0}", "{" + whole + "}"},
		},
	} {
		dir := t.TempDir()
		run := func(program string, args ...string) []string {
			cmd := exec.CommandContext(t.Context(), program, args...)
			cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(fens.String()), os.Stderr
			out, err := cmd.Output()
			fixture.Check(t, err)
			return strings.Fields(string(out))
		}
		net, err := model.NewPerspective(encode.Encoding{}, c.shape, 1)
		fixture.Check(t, err)
		net.QA, net.QB = c.qa, c.qb
		random := rand.New(rand.NewPCG(1, 1))
		for _, p := range net.Parameters() {
			for i := range p.Values {
				p.Values[i] = random.Float32() - 0.5
			}
		}
		fixture.Check(t, net.Save(filepath.Join(dir, "net.safetensors")))
		fixture.Check(t, os.WriteFile(filepath.Join(dir, "nnue.c"), []byte(strings.NewReplacer(c.edits...).Replace(program)), 0o600))
		run(cc, "-std=c99", "-Wall", "-Werror", "-o", "nnue", "nnue.c")
		run("chessmill", "export", "--model", "net.safetensors", "--out", "net.bin")
		got, want := run(filepath.Join(dir, "nnue")), run("chessmill", "predict", "--model", "net.safetensors", "--centipawns")
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(want)))); !slices.Equal(got, want) || distinct < 100 {
			t.Errorf("%v: C gives %.200s, and predict, with %d different values, %.200s", net, fmt.Sprint(got), distinct, fmt.Sprint(want))
		}
	}
}
