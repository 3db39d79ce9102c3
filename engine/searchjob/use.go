package searchjob

import "github.com/chessmill/chessmill/engine/searcher"

// Use tells what the engines did in this call, earlier attempts at the
// same job left out.
type Use struct {
	Name     string  `json:"name"`
	Workers  int     `json:"workers"`
	Searches int64   `json:"searches"`
	Nodes    int64   `json:"nodes"`
	Restarts int64   `json:"restarts"`
	Seconds  float64 `json:"seconds"` // from the first search to the last
	// BusyShare is the part of that time in which an engine had a search to do.
	BusyShare float64 `json:"busy_share"`
	// CPUSeconds is the engine programs' processor time; 0 for the built-in engine.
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
