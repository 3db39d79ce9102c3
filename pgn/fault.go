package pgn

import "fmt"

// The reasons for a Fault. They are stored in datasets and do not change.
const (
	IllegalMove        = "illegal_move"
	AmbiguousMove      = "ambiguous_move"
	NullMove           = "null_move"
	Unreadable         = "unreadable"
	UnsupportedVariant = "unsupported_variant"
	BadPosition        = "bad_position"
	ResultConflict     = "result_conflict"
	CutOff             = "cut_off"
	TooLong            = "too_long"
)

// A Fault is a game that had to be skipped. Reading can go on after it.
type Fault struct {
	File   string `json:"file"`
	Line   int64  `json:"line"` // on which the game begins
	Reason string `json:"reason"`
	Detail string `json:"detail"` // the reason in words
}

// Error gives the file, the line and the reason in words.
func (f *Fault) Error() string {
	if f.File == "" {
		return fmt.Sprintf("line %d: %s", f.Line, f.Detail)
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Detail)
}

func faultf(reason, format string, args ...any) *Fault {
	return &Fault{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
