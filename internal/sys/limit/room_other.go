//go:build !linux

package limit

import "math"

func room() int64 { return math.MaxInt64 }
