package uci

import "time"

// pause lets the engine's output gather.
func (*link) pause(d time.Duration) { time.Sleep(d) }
