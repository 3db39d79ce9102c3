package server

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/engine/search"
)

// settings are the values of the UCI options.
type settings struct {
	declared     []option
	search       search.Options
	multiPV      int
	moveOverhead int // milliseconds
	chess960     bool
	books        [2]bookSlot
}

// An option is one that "uci" lists and "setoption" changes.
type option struct {
	name    string
	kind    string // the rest of its line in the list
	initial string
	set     func(value string) error
}

const emptyValue = "<empty>"

func (s *server) setDefaults() error {
	s.declared = []option{
		spin("Hash", search.DefaultHashMB, 1, 4096, func(n int) { s.search.HashMB, s.engine = n, nil }),
		spin("Threads", 1, 1, 256, func(n int) { s.search.Threads, s.engine = n, nil }),
		spin("MultiPV", 1, 1, 256, func(n int) { s.multiPV = n }),
		spin("Move Overhead", 30, 0, 5000, func(n int) { s.moveOverhead = n }),
		text("EvalFile", s.options.EvalFile, s.setEvalFile),
		// A GUI ponders only with an engine that lists this. It changes nothing here.
		check("Ponder", false, func(bool) {}),
		check("UCI_Chess960", false, func(on bool) { s.chess960 = on }),
		{name: "Clear Hash", kind: "button", set: func(string) error { s.forget = true; return nil }},
	}
	for i := range s.books {
		s.declared = append(s.declared, s.books[i].options(i+1, s.out)...)
	}
	for _, o := range s.declared {
		if err := o.set(o.initial); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) setEvalFile(path string) error {
	evaluation := s.options.Evaluation
	if path != "" {
		var err error
		if evaluation, err = search.LoadNetwork(unquote(path)); err != nil {
			return err
		}
	}
	s.search.Evaluation, s.engine = evaluation, nil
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
	name := strings.Join(words, " ")
	for _, o := range s.declared {
		if !strings.EqualFold(o.name, name) {
			continue
		}
		if err := o.set(rest); err != nil {
			return fmt.Errorf("%s is unchanged: %w", o.name, err)
		}
		return nil
	}
	return fmt.Errorf(`there is no option %.80q; "uci" lists them`, name)
}

func spin(name string, initial, lowest, highest int, set func(int)) option {
	kind := fmt.Sprintf("spin default %d min %d max %d", initial, lowest, highest)
	return option{name, kind, strconv.Itoa(initial), func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < lowest || n > highest {
			return fmt.Errorf("%.20q is not a whole number from %d to %d", value, lowest, highest)
		}
		set(n)
		return nil
	}}
}

func check(name string, initial bool, set func(bool)) option {
	return option{name, fmt.Sprint("check default ", initial), strconv.FormatBool(initial), func(value string) error {
		on, err := strconv.ParseBool(strings.ToLower(value))
		if err != nil {
			return fmt.Errorf("%.20q is neither true nor false", value)
		}
		set(on)
		return nil
	}}
}

func text(name, initial string, set func(string) error) option {
	return option{name, "string default " + cmp.Or(initial, emptyValue), initial, func(value string) error {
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
