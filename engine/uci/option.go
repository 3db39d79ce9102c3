package uci

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Option is a setting of an engine. A button has no value.
type Option struct {
	Name, Value string
}

// ParseOption reads "Name=Value", or a bare name for a button.
func ParseOption(text string) (Option, error) {
	name, value, _ := strings.Cut(text, "=")
	option := Option{strings.TrimSpace(name), strings.TrimSpace(value)}
	if option.Name == "" {
		return Option{}, fmt.Errorf("engine option %q has no name; write Name=Value", text)
	}
	return option, nil
}

// String returns the option as [ParseOption] reads it.
func (o Option) String() string { return o.Name + "=" + o.Value }

// declaration is what an engine says about one of its options.
type declaration struct {
	name, kind string
	min, max   int64
	hasRange   bool
}

// parseDeclaration reads the words of an "option" line after the first.
func parseDeclaration(words []string) (declaration, bool) {
	typeAt := slices.Index(words, "type")
	if typeAt < 2 || words[0] != "name" || typeAt+1 == len(words) {
		return declaration{}, false
	}
	d := declaration{name: strings.Join(words[1:typeAt], " "), kind: words[typeAt+1]}
	if d.kind == "spin" {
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
func (d declaration) clamp(value string) string {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || !d.hasRange {
		return value
	}
	return strconv.FormatInt(min(max(n, d.min), d.max), 10)
}

// command returns the line that sets the option. Values are checked here
// because engines ignore bad ones in silence.
func (d declaration) command(value string) (string, error) {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return "", fmt.Errorf("option %s: the value %q must be one line of plain text", d.name, value)
	}
	switch d.kind {
	case "button":
		return "setoption name " + d.name, nil
	case "check":
		if value = strings.ToLower(value); value != "true" && value != "false" {
			return "", fmt.Errorf("option %s takes true or false, not %q", d.name, value)
		}
	case "spin":
		n, err := strconv.ParseInt(value, 10, 64)
		if d.hasRange && (err != nil || n < d.min || n > d.max) {
			return "", fmt.Errorf("option %s takes a whole number from %d to %d, not %q", d.name, d.min, d.max, value)
		}
	}
	return "setoption name " + d.name + " value " + value, nil
}

// declarations are an engine's options, in the order it listed them.
type declarations []declaration

func (ds declarations) find(name string) (declaration, bool) {
	for _, d := range ds {
		if strings.EqualFold(d.name, name) {
			return d, true
		}
	}
	return declaration{}, false
}

func (ds declarations) String() string {
	if len(ds) == 0 {
		return "none"
	}
	names := make([]string, len(ds))
	for i, d := range ds {
		names[i] = d.name
	}
	return strings.Join(names, ", ")
}

// choose returns the defaults that apply and then the options, under the engine's names for them.
func (ds declarations) choose(defaults, options []Option) ([]Option, error) {
	var all []Option
	for _, o := range defaults {
		overridden := slices.ContainsFunc(options, func(p Option) bool { return strings.EqualFold(p.Name, o.Name) })
		if d, ok := ds.find(o.Name); ok && !overridden {
			all = append(all, Option{d.name, d.clamp(o.Value)})
		}
	}
	for _, o := range options {
		d, ok := ds.find(o.Name)
		if !ok {
			return nil, fmt.Errorf("has no option %q; its options are: %s", o.Name, ds)
		}
		all = append(all, Option{d.name, o.Value})
	}
	return all, nil
}

// commands returns the lines that set what choose returned.
func (ds declarations) commands(chosen []Option) ([]string, error) {
	var lines []string
	for _, o := range chosen {
		d, _ := ds.find(o.Name)
		line, err := d.command(o.Value)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}
