package server

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chessmill/chessmill/engine/internal/option"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/internal/sys/limit"
	"github.com/chessmill/chessmill/model/quantised"
)

// A declaredOption is one that "uci" lists and "setoption" changes.
type declaredOption struct {
	name     string
	kind     string // the rest of its line in the list
	initial  string
	set      func(value string) error
	unlisted bool
}

func (o declaredOption) String() string { return "name " + o.name + " type " + o.kind }

const emptyValue = "<empty>"

func (e *Engine) declareOptions(notify func(string)) {
	e.declared = []declaredOption{
		e.hashOption(),
		spin("Threads", 1, 1, 256, func(n int) { e.searchOptions.Threads, e.search = n, nil }),
		spin("MultiPV", 1, 1, 256, func(n int) { e.multiPV = n }),
		spin("Move Overhead", 30, 0, 5000, func(n int) { e.moveOverhead = time.Duration(n) * time.Millisecond }),
		stringOption("EvalFile", e.options.EvalFile, e.setEvalFile),
		// A GUI ponders only with an engine that lists this. It changes nothing here.
		check("Ponder", false, func(bool) {}),
		check("UCI_Chess960", false, func(on bool) { e.chess960 = on }),
		{name: "Clear Hash", kind: "button", set: func(string) error { e.NewGame(); return nil }},
	}
	for i := range e.books {
		e.declared = append(e.declared, e.books[i].options(i+1, notify)...)
	}
}

// hashOption keeps the old size if the new one would not fit in memory.
func (e *Engine) hashOption() declaredOption {
	var size int
	hash := spin("Hash", search.DefaultHashMB, 1, 4096, func(n int) { size = n })
	parse := hash.set
	hash.set = func(value string) error {
		if err := parse(value); err != nil {
			return err
		}
		if err := limit.CheckMemory("the hash", int64(size)<<20, "choose a smaller one"); err != nil {
			return err
		}
		e.searchOptions.HashMB, e.search = size, nil
		return nil
	}
	return hash
}

func (e *Engine) setEvalFile(path string) (err error) {
	evaluation, net := e.options.Evaluation, e.options.Policy
	if path != "" {
		if net, err = quantised.LoadAny(unquote(path)); err != nil {
			return err
		}
	}
	if net != nil && net.Move == nil {
		if evaluation, err = search.Network(net); err != nil {
			return fmt.Errorf("%s: %w", unquote(path), err)
		}
		net = nil
	}
	e.searchOptions.Evaluation, e.person.Network, e.search = evaluation, net, nil
	return nil
}

// setOption takes "name NAME", then perhaps "value VALUE". The value keeps its
// inner spaces, as it may be a path.
func (s *server) setOption(arguments string) error {
	word, rest := cutWord(arguments)
	if word != "name" {
		return errors.New(`expected "name NAME value VALUE"`)
	}
	var words []string
	for word, rest = cutWord(rest); word != "" && word != "value"; word, rest = cutWord(rest) {
		words = append(words, word)
	}
	return s.SetOption(strings.Join(words, " "), rest)
}

// Declarations returns the options as a client reads them from the answer to "uci".
func (e *Engine) Declarations() (all option.Declarations) {
	for _, o := range e.declared {
		if d, _ := option.Parse(strings.Fields(o.String())); !o.unlisted {
			all = append(all, d)
		}
	}
	return all
}

// SetOption sets an option, named in any letter case.
func (e *Engine) SetOption(name, value string) error {
	for _, o := range e.declared {
		if !strings.EqualFold(o.name, name) {
			continue
		}
		if err := o.set(value); err != nil {
			return fmt.Errorf("%s is unchanged: %w", o.name, err)
		}
		return nil
	}
	return fmt.Errorf(`there is no option %.80q; "uci" lists them`, name)
}

func spin(name string, initial, lowest, highest int, set func(int)) declaredOption {
	kind := fmt.Sprintf("spin default %d min %d max %d", initial, lowest, highest)
	return declaredOption{name: name, kind: kind, initial: strconv.Itoa(initial), set: func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < lowest || n > highest {
			return fmt.Errorf("%.20q is not a whole number from %d to %d", value, lowest, highest)
		}
		set(n)
		return nil
	}}
}

func check(name string, initial bool, set func(bool)) declaredOption {
	return declaredOption{name: name, kind: fmt.Sprint("check default ", initial), initial: strconv.FormatBool(initial), set: func(value string) error {
		on, err := strconv.ParseBool(strings.ToLower(value))
		if err != nil {
			return fmt.Errorf("%.20q is neither true nor false", value)
		}
		set(on)
		return nil
	}}
}

func stringOption(name, initial string, set func(string) error) declaredOption {
	return declaredOption{name: name, kind: "string default " + cmp.Or(initial, emptyValue), initial: initial, set: func(value string) error {
		if strings.EqualFold(value, emptyValue) {
			value = ""
		}
		return set(value)
	}}
}

// unquote removes the quotes that file managers put around a copied path.
func unquote(path string) string {
	if last := len(path) - 1; last > 0 && path[0] == path[last] && (path[0] == '"' || path[0] == '\'') {
		return path[1:last]
	}
	return path
}
