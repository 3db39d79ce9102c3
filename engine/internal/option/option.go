// Package option checks option values and node limits, by the same rules for a UCI program as for the
// built-in engine.
package option

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Declaration is what an engine says about one of its options.
type Declaration struct {
	Name, Kind string
	min, max   int64
	hasRange   bool
}

// Parse reads the words of an "option" line after the first.
func Parse(words []string) (Declaration, bool) {
	typeAt := slices.Index(words, "type")
	if typeAt < 2 || words[0] != "name" || typeAt+1 == len(words) {
		return Declaration{}, false
	}
	d := Declaration{Name: strings.Join(words[1:typeAt], " "), Kind: words[typeAt+1]}
	if d.Kind == "spin" {
		var hasMin, hasMax bool
		d.min, hasMin = numberAfter(words[typeAt:], "min")
		d.max, hasMax = numberAfter(words[typeAt:], "max")
		d.hasRange = hasMin && hasMax
	}
	return d, true
}

func numberAfter(words []string, key string) (int64, bool) {
	at := slices.Index(words, key)
	if at < 0 || at+1 == len(words) {
		return 0, false
	}
	n, err := strconv.ParseInt(words[at+1], 10, 64)
	return n, err == nil
}

// clamp holds a number within the option's range.
func (d Declaration) clamp(value string) string {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || !d.hasRange {
		return value
	}
	return strconv.FormatInt(min(max(n, d.min), d.max), 10)
}

// check refuses a bad value, which an engine would silently ignore.
func (d Declaration) check(value string) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return fmt.Errorf("option %s: the value %q must be one line of plain text", d.Name, value)
	}
	switch d.Kind {
	case "check":
		if lower := strings.ToLower(value); lower != "true" && lower != "false" {
			return fmt.Errorf("option %s takes true or false, not %q", d.Name, lower)
		}
	case "spin":
		n, err := strconv.ParseInt(value, 10, 64)
		if d.hasRange && (err != nil || n < d.min || n > d.max) {
			return fmt.Errorf("option %s takes a whole number from %d to %d, not %q", d.Name, d.min, d.max, value)
		}
	}
	return nil
}

// Command returns the line that sets the option to a value that [Choose] has passed.
func (d Declaration) Command(value string) string {
	switch d.Kind {
	case "button":
		return "setoption name " + d.Name
	case "check":
		value = strings.ToLower(value)
	}
	return "setoption name " + d.Name + " value " + value
}

// Declarations are an engine's options, in the order it listed them.
type Declarations []Declaration

// Find looks an option up by its name, in any letter case.
func (ds Declarations) Find(name string) (Declaration, bool) {
	for _, d := range ds {
		if strings.EqualFold(d.Name, name) {
			return d, true
		}
	}
	return Declaration{}, false
}

func (ds Declarations) String() string {
	if len(ds) == 0 {
		return "none"
	}
	names := make([]string, len(ds))
	for i, d := range ds {
		names[i] = d.Name
	}
	return strings.Join(names, ", ")
}

// setting is the shape of uci.Option, whose package imports this one.
type setting = struct{ Name, Value string }

// Choose returns what to set, under the engine's own names: the defaults that
// it declares, held within their ranges, and then the required settings.
func Choose[S ~setting](ds Declarations, defaults, required []S) ([]S, error) {
	var wanted []setting
	for _, item := range defaults {
		s := setting(item)
		overridden := slices.ContainsFunc(required, func(r S) bool { return strings.EqualFold(setting(r).Name, s.Name) })
		if d, ok := ds.Find(s.Name); ok && !overridden {
			wanted = append(wanted, setting{s.Name, d.clamp(s.Value)})
		}
	}
	for _, item := range required {
		wanted = append(wanted, setting(item))
	}
	var chosen []S
	for _, s := range wanted {
		d, ok := ds.Find(s.Name)
		if !ok {
			return nil, fmt.Errorf("has no option %q; its options are: %s", s.Name, ds)
		}
		if err := d.check(s.Value); err != nil {
			return nil, err
		}
		chosen = append(chosen, S{d.Name, s.Value})
	}
	return chosen, nil
}
