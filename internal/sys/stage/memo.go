package stage

import (
	"sync"
	"sync/atomic"
)

// A receiptMemo holds the receipts that must not outlive this process.
type receiptMemo struct {
	on       atomic.Bool
	receipts sync.Map // JSON, by the path that each would have
}

// StopSaving keeps all further receipts of a local job in memory, so that their tasks
// run again if the job resumes. A task calls it before it leaves its output in memory.
func (w *Work) StopSaving() { w.memo.on.Store(true) }

func (w *Work) hasReceipt(path string) bool {
	_, ok := w.memo.receipts.Load(path)
	return ok || exists(path)
}

func (w *Work) readReceipt(path string, value any) error {
	if data, ok := w.memo.receipts.Load(path); ok {
		return unmarshal(data.([]byte), value)
	}
	return readJSON(path, value)
}

func (w *Work) writeReceipt(path string, value any) error {
	if !w.memo.on.Load() {
		return writeJSON(path, value)
	}
	data, err := marshal(value)
	if err == nil {
		w.memo.receipts.Store(path, data)
	}
	return err
}
