package searchjob

import "github.com/chessmill/chessmill/engine/searcher"

// Use is what the engines did. It converts to the public mine.EngineUse, which documents the fields.
type Use struct {
	Name       string  `json:"name"`
	Workers    int     `json:"workers"`
	Searches   int64   `json:"searches"`
	Nodes      int64   `json:"nodes"`
	Restarts   int64   `json:"restarts"`
	Seconds    float64 `json:"seconds"`
	BusyShare  float64 `json:"busy_share"`
	CPUSeconds float64 `json:"cpu_seconds"`
}

// closePool ends the engines, which have worked for the given time.
func closePool(pool searcher.Pool, seconds float64) Use {
	pool.Close()
	stats := pool.Stats()
	return Use{
		Name: pool[0].Name(), Workers: len(pool),
		Searches: stats.Searches, Nodes: stats.Nodes, Restarts: stats.Restarts,
		Seconds: seconds, CPUSeconds: stats.CPU.Seconds(),
		BusyShare: stats.Busy.Seconds() / max(seconds*float64(len(pool)), 1e-9),
	}
}

// sum counts several tasks as if one engine had done them all.
func sum(name string, tasks []Receipt) Use {
	total, busy := Use{Name: name, Workers: 1}, 0.0
	for _, task := range tasks {
		use := task.Engine
		seconds := use.Seconds * float64(use.Workers)
		total.Searches += use.Searches
		total.Nodes += use.Nodes
		total.Restarts += use.Restarts
		total.CPUSeconds += use.CPUSeconds
		total.Seconds += seconds
		busy += use.BusyShare * seconds
	}
	total.BusyShare = busy / max(total.Seconds, 1e-9)
	return total
}
