package cli

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chessmill/chessmill/internal/sys/limit"
)

// Flag types that check their values as they are set.

// choiceFlag adds a flag that takes one of a few words, with *value as its default.
func choiceFlag[S ~string](cmd *cobra.Command, value *S, name, usage string, choices ...string) {
	cmd.Flags().Var(choice[S]{value, choices}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

type choice[S ~string] struct {
	value   *S
	choices []string
}

func (c choice[S]) String() string { return string(*c.value) }
func (c choice[S]) Type() string   { return strings.Join(c.choices, "|") }

func (c choice[S]) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(c.choices, text) {
		return fmt.Errorf("choose one of %s", strings.Join(c.choices, ", "))
	}
	*c.value = S(text)
	return nil
}

// threadsFlag adds --threads, with every core as its default.
func threadsFlag(cmd *cobra.Command, threads *int) {
	*threads = runtime.GOMAXPROCS(0)
	cmd.Flags().Var((*threadCount)(threads), "threads", "threads to use")
	cmd.Flags().Lookup("threads").DefValue = "every core"
}

// threadCount is a number of threads or workers.
type threadCount int

func (t *threadCount) String() string { return strconv.Itoa(int(*t)) }
func (t *threadCount) Type() string   { return "N" }

func (t *threadCount) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > limit.Threads {
		return fmt.Errorf("give a whole number of at least 1 and at most %d", limit.Threads)
	}
	*t = threadCount(n)
	return nil
}

// positive is a whole number of at least 1.
type positive int

func (p *positive) String() string { return strconv.Itoa(int(*p)) }
func (p *positive) Type() string   { return "N" }

func (p *positive) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return errors.New("give a whole number of at least 1")
	}
	*p = positive(n)
	return nil
}

// memoryFlag adds --memory, in bytes, with 1 GiB as its default.
func memoryFlag(cmd *cobra.Command, bytes *int64) {
	*bytes = 1 << 30
	cmd.Flags().Var((*byteSize)(bytes), "memory", "memory to work in; what does not fit goes to disk")
}

// byteSize is an amount such as 512MiB, 2G (the same as 2GiB) or 500MB.
type byteSize int64

var byteUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

func (b *byteSize) Type() string { return "SIZE" }

func (b *byteSize) String() string {
	n, units := int64(*b), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n != 0 && n%1024 == 0 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return strconv.FormatInt(n, 10) + units[0]
}

func (b *byteSize) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(text, "kmgtib")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	n *= byteUnits[text[len(number):]]
	if err == nil && n >= 1 && n < 1<<62 {
		*b = byteSize(n)
		return nil
	}
	return errors.New("give a size such as 512MiB or 2GiB")
}

// engineSeconds is a duration that is typed in seconds.
type engineSeconds time.Duration

func (s *engineSeconds) Type() string { return "SECONDS" }

func (s *engineSeconds) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'f', -1, 64)
}

func (s *engineSeconds) Set(text string) error {
	duration, ok := parseSeconds(text)
	if !ok {
		return errors.New("give a number of seconds, such as 0.5 or 15")
	}
	*s = engineSeconds(duration)
	return nil
}

func parseSeconds(text string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(seconds >= 0 && seconds < 1e9) {
		return 0, false
	}
	return time.Duration(seconds*1e6+0.5) * time.Microsecond, true
}
