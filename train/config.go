package train

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/filter"
	"github.com/chessmill/chessmill/encode"
	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/feed"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model"
	"github.com/chessmill/chessmill/model/features"
	"github.com/chessmill/chessmill/pgn"
)

// NoClip as Config.Clip leaves a perspective network's weights unclipped.
const NoClip = -1

// The kinds of network, as Config.Arch names them.
const (
	MLP         = "mlp"
	Perspective = "perspective" // see model.Perspective
	Human       = "human"       // stands for an MLP with all three heads, which is fed the ratings
)

// The sides that a network sees the board from, as Config.View names them.
const (
	MoverView = "mover"
	WhiteView = "white"
)

// maxWeight is the most times that a pass takes the rows of an input, or its mined ones.
const maxWeight = 1000

var devices = regexp.MustCompile(`^(auto|cpu|cuda(:\d{1,3})?)$`)

// Filters choose the games and positions that are learnt from.
type Filters = filter.Options

// Config describes a run. Start from DefaultConfig. The keys are those of the
// run's config.toml and the flags of the train command.
type Config struct {
	// Datasets are what is learnt from: datasets, which must share a spec and a
	// history, and anything else that build.Run reads.
	Datasets []string `toml:"dataset"`
	// DatasetHashes, if given, are the hashes that the datasets must have.
	DatasetHashes []string `toml:"dataset-hash"`
	// Weights, if given, say how often a pass over the data takes the rows of each of Datasets.
	Weights []float64 `toml:"weights,omitempty"`
	// These three are as in build.Options, and apply to each of Datasets.
	Filters
	dataset.Reading
	SkipDraws bool `toml:"skip-draws,omitempty"`
	// Init names a checkpoint to start from in place of random weights.
	Init string `toml:"init"`

	// The network. Those of these that are left zero are Init's. Without Init it
	// is an MLP of 256 and 32 units, with leaky ReLU, the board alone and a value head.
	// A Perspective has 256 units, SCReLU and no buckets, and with several king buckets a factoriser.
	Arch          string           `toml:"arch,omitempty"`
	KingBuckets   string           `toml:"king-buckets,omitempty"`
	OutputBuckets int              `toml:"output-buckets,omitempty"`
	Layers        []int            `toml:"layers"`
	Activation    model.Activation `toml:"activation"`
	Features      []string         `toml:"features"`
	Heads         []string         `toml:"heads"`
	View          string           `toml:"view"` // MoverView unless Init has the other, whatever the datasets' flip

	Epochs    int   `toml:"epochs"`
	EpochSize int64 `toml:"epoch-size"` // in samples; 0 is one pass over the data
	BatchSize int   `toml:"batch-size"`
	// Patience ends the run after so many epochs without a new best; 0 never does.
	Patience int `toml:"patience"`

	Optimizer    string  `toml:"optimizer"` // adamw or adam
	LearningRate float64 `toml:"lr"`
	Schedule     string  `toml:"schedule"` // cosine, linear or constant
	WeightDecay  float64 `toml:"weight-decay"`
	Loss         string  `toml:"loss"` // mse or bce
	// Clip holds the weights within ±Clip. Zero is none for an MLP, and 1.98 for a
	// Perspective, or as much more as Init's weights need.
	Clip float64 `toml:"clip,omitempty"`
	// AutoBatchSize replaces BatchSize with one that suits the data, if the network is a Perspective.
	AutoBatchSize bool `toml:"-"`
	// AutoEpochs does the same for Epochs, if the network has a move head.
	AutoEpochs bool `toml:"-"`

	// EvalScale is the factor on centipawns inside the logistic function, for the labels and the network alike.
	// Auto, or 0, fits one to each source of evals. The run then has the largest source's here,
	// all of them in SourceScales if there are several, and the network's own in OutputScale.
	EvalScale    float64   `toml:"eval-scale"`
	SourceScales []float64 `toml:"source-scales,omitempty"`
	OutputScale  float64   `toml:"output-scale,omitempty"`
	// ClockResults also learns from the results of games that the clock decided.
	ClockResults bool `toml:"clock-results"`
	// EvalWeight is the eval's share in the target of a row that has a result too.
	EvalWeight float64 `toml:"eval-weight"`
	// EvalWeightEnd, if set, is what the share moves to, evenly over the run.
	// Validation has this share throughout, so that its losses can be compared.
	EvalWeightEnd *float64 `toml:"eval-weight-end,omitempty"`
	// MinedWeight is how often a pass over the data takes each mined row.
	MinedWeight float64 `toml:"mined-weight"`
	// Mirror adds a left-right mirrored copy of each row in which nobody can castle.
	Mirror bool `toml:"mirror"`

	ValRows        int    `toml:"val-rows"`
	ChunksInMemory int    `toml:"chunks-in-memory"`
	Seed           uint64 `toml:"seed"`
	Backend        string `toml:"backend"`   // native or gorgonia
	Precision      string `toml:"precision"` // fp32 or bf16

	// Unjudged measures the epochs on training rows, and claims nothing, for a caller with a test of its own.
	Unjudged bool `toml:"-"`
	// Force lets Run replace an earlier run, once the data has been checked.
	Force bool `toml:"-"`
	// Device, if set, has PyTorch take the steps in Backend's place: on auto, cpu,
	// cuda or cuda:N. It runs in $CHESSMILL_PYTHON, or else python3.
	Device string `toml:"-"`
	// TensorBoard also writes events into the run's folder. A run that has them keeps them up.
	TensorBoard bool `toml:"-"`
	// Threads changes no result; 0 means every core.
	Threads int `toml:"-"`

	// Stdin is read for the input "-".
	Stdin io.Reader `toml:"-"`

	// Each of these may be nil. Progress is called from any goroutine.
	Progress func(stage string, done, total int64) `toml:"-"`
	Note     func(text string)                     `toml:"-"`
	Fault    func(*pgn.Fault)                      `toml:"-"` // a game of an input is skipped as faulty
	Warn     func(text string)                     `toml:"-"`
	// OnStatus is called when the run is ready to train and after each epoch
	// has been saved. An error ends the run.
	OnStatus func(*Status) error `toml:"-"`
}

// DefaultConfig returns the train command's defaults, with no dataset.
func DefaultConfig() Config {
	return Config{
		Epochs: 10, BatchSize: 1000,
		Optimizer: "adamw", LearningRate: Auto, Schedule: "cosine", WeightDecay: Auto, Loss: "mse",
		EvalScale: Auto, EvalWeight: Auto, MinedWeight: 1,
		ValRows: 1_000_000, ChunksInMemory: 64, Seed: 1, Backend: "native", Precision: "fp32",
	}
}

// Validate reports the first setting that is out of range.
func (c *Config) Validate() error {
	need := func(ok bool, key string, value any, wanted string) error {
		if ok {
			return nil
		}
		return fmt.Errorf("%s is %v: give %s", key, value, wanted)
	}
	among := func(key, value string, choices ...string) error {
		return need(slices.Contains(choices, value), key, fmt.Sprintf("%q", value), strings.Join(choices, " or "))
	}
	within := func(x, low, high float64) bool { return x >= low && x <= high }
	_, kings := features.ParseKings(c.KingBuckets)
	_, filters := filter.New(c.Filters, 0)
	var inputs, heads error
	if c.Heads != nil {
		_, _, heads = model.ParseHeads(c.Heads)
	}
	if c.Features != nil {
		_, inputs = encode.ParseFeatures(c.Features)
	}
	if len(c.Datasets) == 0 {
		return errors.New("there is no dataset to train on")
	}
	return cmp.Or(
		inputs,
		heads,
		kings,
		filters,
		feed.Validate(formats.Options(c.Reading)),
		among("view", cmp.Or(c.View, MoverView), MoverView, WhiteView),
		among("arch", cmp.Or(c.Arch, MLP), MLP, Perspective, Human),
		need(c.OutputBuckets >= 0 && c.OutputBuckets <= features.MaxOutputBuckets, "output-buckets", c.OutputBuckets, fmt.Sprint("1 to ", features.MaxOutputBuckets)),
		need(c.Clip == NoClip || c.Clip == 0 || within(c.Clip, 1e-6, 1e6), "clip", c.Clip, "a number from 0.000001 to 1000000, or 0 for none"),
		limit.CheckThreads("threads", c.Threads),
		need(len(c.DatasetHashes) == 0 || len(c.DatasetHashes) == len(c.Datasets), "dataset-hash", c.DatasetHashes, "one for each dataset, or none"),
		need(len(c.Weights) == 0 || len(c.Weights) == len(c.Datasets), "weights", c.Weights, fmt.Sprintf("one for each of the %d inputs", len(c.Datasets))),
		need(!slices.ContainsFunc(c.Weights, func(w float64) bool { return !(w > 0 && w <= maxWeight) }), "weights", c.Weights, fmt.Sprint("numbers above 0, up to ", maxWeight)),
		need(!slices.ContainsFunc(c.Layers, func(units int) bool { return units < 1 }), "layers", c.Layers, "sizes of at least 1"),
		need(c.EvalScale == Auto || within(c.EvalScale, 0, 1), "eval-scale", c.EvalScale, "a number above 0, up to 1"),
		need(within(c.OutputScale, 0, 1), "output-scale", c.OutputScale, "a number above 0, up to 1"),
		need(!slices.ContainsFunc(c.SourceScales, func(s float64) bool { return !(s > 0 && s <= 1) }), "source-scales", c.SourceScales, "numbers above 0, up to 1"),
		need(c.Epochs >= 1, "epochs", c.Epochs, "at least 1"),
		need(c.EpochSize >= 0, "epoch-size", c.EpochSize, "a number of samples, or 0 for all"),
		need(c.BatchSize >= 1 && c.BatchSize <= 1<<20, "batch-size", c.BatchSize, "1 to 1048576"),
		need(c.Patience >= 0, "patience", c.Patience, "a number of epochs, or 0 never to stop early"),
		among("optimizer", c.Optimizer, "adamw", "adam"),
		need(c.LearningRate == Auto || within(c.LearningRate, math.SmallestNonzeroFloat64, math.MaxFloat64), "lr", c.LearningRate, "a number above 0"),
		among("schedule", c.Schedule, "cosine", "linear", "constant"),
		need(c.WeightDecay == Auto || within(c.WeightDecay, 0, math.MaxFloat64), "weight-decay", c.WeightDecay, "0 or more"),
		among("loss", c.Loss, "mse", "bce"),
		need(c.EvalWeight == Auto || within(c.EvalWeight, 0, 1), "eval-weight", c.EvalWeight, "0 to 1"),
		need(c.EvalWeightEnd == nil || within(c.LastEvalWeight(), 0, 1), "eval-weight-end", c.LastEvalWeight(), "0 to 1"),
		need(within(c.MinedWeight, 0, maxWeight), "mined-weight", c.MinedWeight, fmt.Sprint("0 to ", maxWeight)),
		need(c.ValRows >= 1, "val-rows", c.ValRows, "at least 1"),
		need(c.ChunksInMemory >= 1, "chunks-in-memory", c.ChunksInMemory, "at least 1"),
		need(c.Seed <= math.MaxInt64, "seed", c.Seed, "a number below 2^63"),
		among("backend", c.Backend, "native", "gorgonia"),
		among("precision", c.Precision, "fp32", "bf16"),
		need(c.Device == "" || devices.MatchString(c.Device), "device", fmt.Sprintf("%q", c.Device), "auto, cpu, cuda or cuda:N"),
		need(c.Backend == "native" || c.Device != "" || c.Precision == "fp32", "precision", c.Precision, "fp32 with the gorgonia back end"),
	)
}

// LastEvalWeight returns the eval weight at the end of the run, which validation has.
func (c *Config) LastEvalWeight() float64 {
	if c.EvalWeightEnd != nil {
		return *c.EvalWeightEnd
	}
	return c.EvalWeight
}

// rate returns the learning rate once a share of the run, from 0 to 1, is done.
func (c *Config) rate(done float64) float64 {
	switch c.Schedule {
	case "cosine":
		return c.LearningRate * (1 + math.Cos(math.Pi*done)) / 2
	case "linear":
		return c.LearningRate * (1 - done)
	}
	return c.LearningRate
}

func (c *Config) warnf(format string, args ...any) {
	if c.Warn != nil {
		c.Warn(fmt.Sprintf(format, args...))
	}
}

func threadsOrCores(threads int) int {
	if threads < 1 {
		return runtime.GOMAXPROCS(0)
	}
	return threads
}

// progressFunc is a Progress field, which may be nil.
type progressFunc func(stage string, done, total int64)

func (p progressFunc) report(stage string, done, total int64) {
	if p != nil {
		p(stage, done, total)
	}
}
