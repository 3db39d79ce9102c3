package searcher

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chessmill/chessmill/engine/internal/option"
	"github.com/chessmill/chessmill/engine/search"
	"github.com/chessmill/chessmill/engine/server"
	"github.com/chessmill/chessmill/engine/uci"
	"github.com/chessmill/chessmill/internal/sys/limit"
)

// threadMiB allows for a search thread's history tables and stack.
const threadMiB = 2

// checkPool refuses too many engines, or built-in ones that do not fit in memory.
func checkPool(config Config, n int) error {
	if err := limit.CheckThreads("workers", n); err != nil || config.Program != "" {
		return err
	}
	engine, err := server.NewEngine(server.Options{}, nil) // cheap: only Ready allocates the hash
	if err != nil {
		return err
	}
	defer engine.Close()
	var defaults []uci.Option
	if config.Defaults != nil {
		defaults = config.Defaults(engine.Name())
	}
	settings, _ := option.Choose(engine.Declarations(), defaults, config.Options) // Start reports a wrong one
	number := func(name string, fallback int) int {
		if i := slices.IndexFunc(settings, func(o uci.Option) bool { return strings.EqualFold(o.Name, name) }); i >= 0 {
			fallback, _ = strconv.Atoi(settings[i].Value)
		}
		return fallback
	}
	hash := number("Hash", search.DefaultHashMB)
	each := int64(hash+threadMiB*number("Threads", 1)) << 20
	return limit.CheckMemory(fmt.Sprintf("%d × the built-in engine with %d MiB of hash", n, hash), int64(n)*each, "use fewer workers or a smaller hash")
}
