package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chessmill/chessmill/internal/sys/text"
	"github.com/chessmill/chessmill/train"
)

// configFile is the TOML file of --config: flags, in a table for each command.
type configFile struct {
	path     string
	commands []*cobra.Command
	tables   map[string]map[string]any // once it is read
}

// apply sets those of a command's flags that its table names and that were not typed.
func (c *configFile) apply(command string, flags *pflag.FlagSet) error {
	if c.path == "" {
		return nil
	}
	if c.tables == nil {
		tables, err := c.read()
		if err != nil {
			return usageError{err}
		}
		c.tables = tables
	}
	table := c.tables[command]
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if err := setFromConfig(flags, key, table[key]); err != nil {
			return usagef("%s: [%s]: %w", c.path, command, err)
		}
	}
	return nil
}

func (c *configFile) read() (map[string]map[string]any, error) {
	config, err := text.ReadConfig(c.path)
	if err != nil {
		return nil, err
	}
	top, err := parseTOML(string(config))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.path, err)
	}
	var names []string
	for _, cmd := range c.commands {
		names = append(names, cmd.Name())
	}
	tables := map[string]map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		table, isTable := top[key].(map[string]any)
		switch name := flagName(key); {
		case !isTable:
			return nil, fmt.Errorf("%s: %q must stand in a table named for its command, such as [train]", c.path, key)
		case !slices.Contains(names, name):
			return nil, fmt.Errorf("%s: unknown table [%s]%s", c.path, key, suggestion("[%s]", name, names))
		case tables[name] != nil:
			return nil, fmt.Errorf("%s: the table [%s] is given twice", c.path, name)
		default:
			tables[name] = table
		}
	}
	c.findRunsPaths(tables["train"])
	return tables, nil
}

// findRunsPaths resolves the paths of a run's own config.toml, which lead from its folder.
func (c *configFile) findRunsPaths(table map[string]any) {
	run, err := train.ReadConfig(filepath.Dir(c.path))
	if err != nil || filepath.Base(c.path) != "config.toml" || table == nil {
		return
	}
	var datasets []any
	for _, dir := range run.Datasets {
		datasets = append(datasets, dir)
	}
	table["dataset"], table["init"] = datasets, run.Init
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// Text pasted from a web page is spaced with no-break spaces. Strings keep theirs.
	stringOrNoBreakSpace = regexp.MustCompile(`"(\\.|[^"\\\n])*"|'[^'\n]*'|\x{a0}`)
)

// parseTOML also takes any line ends, and a closing Ctrl-Z.
func parseTOML(config string) (top map[string]any, err error) {
	config = lineEnds.Replace(strings.TrimRight(config, "\x1a\x00"))
	config = stringOrNoBreakSpace.ReplaceAllStringFunc(config, func(match string) string {
		return cmp.Or(strings.TrimPrefix(match, "\u00a0"), " ")
	})
	err = toml.Unmarshal([]byte(config), &top)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return top, err
}

// flagName lets a config file write Batch_Size for batch-size.
func flagName(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }

func setFromConfig(flags *pflag.FlagSet, key string, value any) error {
	flag := flags.Lookup(flagName(key))
	if flag == nil {
		return fmt.Errorf("unknown key %q%s", key, suggestion("%q", flagName(key), flagNames(flags)))
	}
	if flag.Changed {
		return nil
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	words := make([]string, len(items))
	for i, item := range items {
		switch item := item.(type) {
		case []any, map[string]any:
			return fmt.Errorf("%s takes a value or a plain list", key)
		case float64:
			words[i] = strconv.FormatFloat(item, 'f', -1, 64) // so that 1e6 is a whole number
		default:
			words[i] = text.Unescape(fmt.Sprint(item)) // a run's config.toml has its paths escaped
		}
	}
	var err error
	if slice, ok := flag.Value.(pflag.SliceValue); ok && isList {
		err, flag.Changed = slice.Replace(words), true
	} else {
		err = flags.Set(flag.Name, strings.Join(words, ","))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
