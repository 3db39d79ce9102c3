package uci

import (
	"fmt"
	"strings"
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
