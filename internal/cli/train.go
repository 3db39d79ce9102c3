package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/pages/report"
	"github.com/chessmill/chessmill/internal/sys/output"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/pgn"
	"github.com/chessmill/chessmill/train"
)

// A trainJob is the train command's flags, and the work that they describe.
type trainJob struct {
	*app
	cmd                *cobra.Command
	flags              *pflag.FlagSet
	settings           train.Config
	out, resume        string
	evalWeightEnd, wdl float64
}

func newTrainCommand(a *app) *trainJob {
	cmd := &cobra.Command{
		Use:   "train [INPUT...]",
		Short: "Train a network on datasets or files",
		Long: `Trains a network to predict a position's expected score, from the inputs named or
else from "shards". The run's folder gets its settings, a checkpoint for each
epoch, best.safetensors, metrics.jsonl and report.html.

An input is a dataset, or anything that build-dataset reads. Binpack, viriformat,
bulletformat and marlinformat are read in place; the rest is built in the run's folder.`,
		Example: `  chessmill train --epochs 10
  chessmill train lichess engines --layers 512,32 --mirror --out runs/wide
  chessmill train --arch perspective --layers 512 --king-buckets 4 --output-buckets 8
  chessmill train old.binpack new.binpack --weights 1,3 --skip-checks --skip-captures
  chessmill train --arch human games.pgn.zst
  chessmill train --resume runs/wide
  chessmill train --init runs/001/best.safetensors --mined-weight 4 --epochs 2`,
	}
	job := newTrainJob(a, cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		status, err := job.run(cmd.Context(), args)
		if err != nil {
			return err
		}
		return a.result(trainResultOf(status), func(w io.Writer) { printTrainResult(w, status) })
	}
	return job
}

// newTrainJob adds the flags of train to cmd.
func newTrainJob(a *app, cmd *cobra.Command) *trainJob {
	j := &trainJob{app: a, cmd: cmd, flags: cmd.Flags(), settings: train.DefaultConfig()}
	f, s := j.flags, &j.settings
	f.SortFlags = false
	f.StringVar(&j.out, "out", "", "`folder` for the run (default runs/001, runs/002, ...)")
	f.BoolVar(&s.Force, "force", false, "replace the run in --out")
	f.StringVar(&j.resume, "resume", "", "go on with the run in this `folder`")
	f.BoolVar(&s.TensorBoard, "tensorboard", false, "also write TensorBoard events into the run's folder")
	f.StringVar(&s.Init, "init", "", "start from this `checkpoint`, with its weights, shape and view")

	s.Arch, s.Activation = train.MLP, model.LeakyReLU
	choiceFlag(cmd, &s.Arch, "arch", "perspective is the network that engines use, and human one that foresees people's moves; each has its own defaults", train.MLP, train.Perspective, train.Human)
	f.IntSliceVar(&s.Layers, "layers", []int{256, 32}, "`sizes` of the hidden layers; for perspective one, 256 unless given")
	choiceFlag(cmd, &s.Activation, "activation", "`function` of the hidden layers: leaky_relu, relu, clipped_relu, screlu or tanh; for perspective, screlu unless given", "leaky_relu", "relu", "clipped_relu", "screlu", "tanh")
	f.StringVar(&s.KingBuckets, "king-buckets", "none", "for perspective: none, mirror, 4, 10, or a `table` of 32 or 64 numbers with commas")
	s.OutputBuckets = 1
	f.Var((*positive)(&s.OutputBuckets), "output-buckets", "for perspective: outputs, chosen among by the number of pieces")
	f.StringSliceVar(&s.Features, "features", []string{"board"}, "`inputs`: board, and any of history, state (turn, castling, en passant) and ratings")
	f.StringSliceVar(&s.Heads, "heads", []string{"value"}, "`outputs`: any of value (the expected score), wdl (the chances of a win, a draw and a loss) and move")
	s.View = train.MoverView
	choiceFlag(cmd, &s.View, "view", "whose side of the board the network sees, whatever the dataset's --flip", train.MoverView, train.WhiteView)

	f.Var((*positive)(&s.Epochs), "epochs", "epochs to train; for a move head, fewer unless given")
	f.Int64Var(&s.EpochSize, "epoch-size", 0, "`samples` in an epoch (default all)")
	f.Var((*positive)(&s.BatchSize), "batch-size", "samples in a step; for perspective, suited to the data unless given")
	f.IntVar(&s.Patience, "patience", 0, "stop after this many `epochs` without a new best (default never)")
	choiceFlag(cmd, &s.Optimizer, "optimizer", "adamw decays the weights; adam adds the decay to the gradient", "adamw", "adam")
	f.Var((*numberOrAuto)(&s.LearningRate), "lr", "learning rate at the start, or auto")
	choiceFlag(cmd, &s.Schedule, "schedule", "how the rate falls over the run", "cosine", "linear", "constant")
	f.Var(decayFlag{(*numberOrAuto)(&s.WeightDecay)}, "weight-decay", "weight decay, or auto")
	f.Float64Var(&s.Clip, "clip", 0, "hold the weights within plus and minus this `limit`; 0 for none (default 1.98 for perspective, else none)")

	choiceFlag(cmd, &s.Loss, "loss", "squared error or cross-entropy", "mse", "bce")
	f.Var((*numberOrAuto)(&s.EvalWeight), "eval-weight", "share of the eval in the target, or auto; the rest is the result")
	f.Float64Var(&j.wdl, "wdl", 0, "`share` of the result in the target, as in bullet: 1 minus --eval-weight")
	f.Float64Var(&j.evalWeightEnd, "eval-weight-end", 0, "`share` that --eval-weight moves to over the run (default no move)")
	f.Var((*numberOrAuto)(&s.EvalScale), "eval-scale", "factor on centipawns inside the logistic function, or auto to fit one to each source of evals")
	f.BoolVar(&s.ClockResults, "clock-results", false, "also learn from the results of games lost on time")
	// A run saves the fitted scales under these names.
	f.Float64SliceVar(&s.SourceScales, "source-scales", nil, "the `scale` of each source of evals")
	f.Float64Var(&s.OutputScale, "output-scale", 0, "the `scale` of the network's own centipawns")
	f.Lookup("source-scales").Hidden, f.Lookup("output-scale").Hidden = true, true
	f.Float64SliceVar(&s.Weights, "weights", nil, "`times` that each input's rows are used in an epoch; a fraction takes that share (default 1 each)")
	f.Lookup("weights").DefValue = "" // or the help would show []
	f.Float64Var(&s.MinedWeight, "mined-weight", s.MinedWeight, "`times` that each mined row is used in an epoch; a fraction takes that share")
	f.BoolVar(&s.Mirror, "mirror", false, "add left-right mirrored positions where nobody can castle")

	f.Var((*positive)(&s.ValRows), "val-rows", "most rows to validate on")
	f.Var((*positive)(&s.ChunksInMemory), "chunks-in-memory", "chunks that are shuffled together")
	choiceFlag(cmd, &s.Backend, "backend", "the tuned back end, or the slow independent one", "native", "gorgonia")
	f.StringVar(&s.Device, "device", "", "take the steps with PyTorch on this `device`: cuda, cuda:N, cpu, or auto for a GPU if there is one")
	choiceFlag(cmd, &s.Precision, "precision", "bf16 is faster where the CPU has AVX-512 BF16", "fp32", "bf16")
	f.Uint64Var(&s.Seed, "seed", s.Seed, "`number` that decides the first weights and the shuffles")
	threadsFlag(cmd, &s.Threads)
	f.BoolVar(&s.SkipDraws, "skip-draws", false, "leave out drawn games")
	addFilterFlags(cmd, &s.Filters)
	addReadingFlags(cmd, (*formats.Options)(&s.Reading))
	f.StringArrayVar(&s.Datasets, "dataset", nil, "an `input`, as config files name it; arguments replace these")
	f.StringArrayVar(&s.DatasetHashes, "dataset-hash", nil, "the `hash` that each --dataset must have")
	return j
}

// numberOrAuto is a number or "auto".
type numberOrAuto float64

func (d *numberOrAuto) Type() string { return "X" }

func (d *numberOrAuto) String() string {
	if *d == train.Auto {
		return "auto"
	}
	return fmt.Sprint(float64(*d))
}

func (d *numberOrAuto) Set(text string) error {
	x, err := strconv.ParseFloat(text, 64)
	if text == "auto" {
		x = train.Auto
	} else if err != nil || x < 0 {
		return errors.New("give a number that is not negative, or auto")
	}
	*d = numberOrAuto(x)
	return nil
}

// decayFlag also takes auto as a run of format 1 stores it before its first epoch.
type decayFlag struct{ *numberOrAuto }

func (d decayFlag) Set(text string) error {
	if x, _ := strconv.ParseFloat(text, 64); x == train.Auto {
		text = "auto"
	}
	return d.numberOrAuto.Set(text)
}

// connect has training print each epoch on standard error, and keep its report up to date.
func (j *trainJob) connect(config *train.Config) {
	config.Progress, config.Warn = j.progress.report, func(text string) { j.warnf("%s", text) }
	warnOfFault := j.faultWarner()
	config.Stdin, config.Note, config.Fault = j.stdin, func(text string) { j.notef("%s", text) }, func(f *pgn.Fault) { _ = warnOfFault(f) }
	started := "" // the folder of the latest run, as the loop has one for each round
	config.OnStatus = func(status *train.Status) error {
		if started == status.Dir {
			j.printEpoch(status.Epochs[len(status.Epochs)-1])
		} else {
			j.printStart(status)
		}
		started = status.Dir
		return report.Training(status).Save(trainReportPath(status))
	}
}

// run trains on the datasets, or on those of the flags if there are none.
func (j *trainJob) run(ctx context.Context, datasets []string) (*train.Status, error) {
	config, err := j.configFor(datasets)
	if err != nil {
		return nil, err
	}
	j.connect(&config)
	var status *train.Status
	if j.resume != "" {
		status, err = train.Resume(ctx, j.resume, config)
	} else {
		status, err = j.start(ctx, config)
	}
	if status != nil && ctx.Err() != nil {
		command := "chessmill train --resume " + status.Dir
		if config.Device != "" {
			command = "python -m " + command + " --device " + config.Device
		}
		j.notef("to go on: %s", command)
	}
	return status, err
}

func (j *trainJob) start(ctx context.Context, config train.Config) (*train.Status, error) {
	if config.Force && config.Init != "" && output.SameFile(filepath.Dir(config.Init), j.out) {
		if _, err := train.ReadConfig(j.out); err == nil {
			return nil, fmt.Errorf("--force would delete %s, which the run starts from: choose another --out", config.Init)
		}
	}
	status, err := train.Run(ctx, j.out, config)
	if errors.Is(err, train.ErrExists) {
		err = fmt.Errorf("%w: go on with --resume %s, choose another --out, or replace it with --force", err, j.out)
	}
	return status, err
}

// configFor returns the flags' settings, on top of those of a run that is resumed.
func (j *trainJob) configFor(datasets []string) (train.Config, error) {
	if j.resume != "" {
		if j.out != "" && !output.SameFile(j.out, j.resume) {
			return train.Config{}, usagef("--resume goes on in the run's own folder: leave out --out")
		}
		if _, err := train.ReadConfig(j.resume); err != nil {
			return train.Config{}, err
		}
		saved := configFile{path: filepath.Join(j.resume, "config.toml"), commands: j.config.commands}
		if err := saved.apply("train", j.flags); err != nil {
			return train.Config{}, err
		}
	}
	config := j.settings
	if len(datasets) > 0 {
		config.Datasets, config.DatasetHashes = slices.Clone(datasets), nil
	} else if len(config.Datasets) == 0 {
		config.Datasets = []string{"shards"}
	}
	if config.EvalScale == 0 {
		return config, usagef("eval-scale is 0: give a number above 0")
	}
	if j.flags.Changed("wdl") {
		weight := math.Round(1e9*(1-j.wdl)) / 1e9
		if !(weight >= 0 && weight <= 1) || config.EvalWeight != train.Auto && config.EvalWeight != weight {
			return config, usagef("--wdl is from 0 to 1, and stands for 1 minus --eval-weight: give one of the two")
		}
		config.EvalWeight = weight
	}
	if j.flags.Changed("eval-weight-end") {
		config.EvalWeightEnd = &j.evalWeightEnd
	}
	config.Clip = cmp.Or(config.Clip, train.NoClip)
	// What was not asked for is left to the kind of network, or the checkpoint of --init.
	for name, unset := range map[string]func(){
		"arch":           func() { config.Arch = "" },
		"heads":          func() { config.Heads = nil },
		"view":           func() { config.View = "" },
		"king-buckets":   func() { config.KingBuckets = "" },
		"output-buckets": func() { config.OutputBuckets = 0 },
		"clip":           func() { config.Clip = 0 },
		"batch-size":     func() { config.AutoBatchSize = true },
		"epochs":         func() { config.AutoEpochs = true },
		"layers":         func() { config.Layers = nil },
		"activation":     func() { config.Activation = "" },
		"features":       func() { config.Features = nil },
	} {
		if !j.flags.Changed(name) {
			unset()
		}
	}
	if err := config.Validate(); err != nil {
		return config, usageError{err}
	}
	return config, nil
}
