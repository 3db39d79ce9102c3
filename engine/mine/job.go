package mine

import (
	"log/slog"
	"os"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/engine/searchjob"
	"github.com/chessmill/chessmill/internal/sys/logfile"
)

const (
	phaseRead   = "read"
	phaseSearch = searchjob.PhaseSearch
	phaseWrite  = "write"
)

// lookAhead is how many positions or blocks of rows an engine may run ahead.
const lookAhead = 256

// taskLog shows an engine's faults on standard error, which a scheduler keeps for each task.
func taskLog() *slog.Logger { return slog.New(logfile.Handler(os.Stderr, slog.LevelError)) }

func orSilent(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}

// A draft is a journal's next entry, while results are added to it.
type draft[Entry any] struct {
	entry *Entry // nil until there is a result
	emit  func(*Entry) error
}

// finish emits the entry, if there is one.
func (d *draft[Entry]) finish() error {
	if d.entry == nil {
		return nil
	}
	done := d.entry
	d.entry = nil
	return d.emit(done)
}

// fenOf puts off making a FEN until a message is really written.
type fenOf struct{ *board.Position }

func (f fenOf) LogValue() slog.Value { return slog.StringValue(f.FEN()) }
