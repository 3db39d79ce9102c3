package limit

import (
	"fmt"
	"math"
	"os"
	"runtime/metrics"

	"golang.org/x/sys/unix"
)

// room is how much more the process can have: the machine's memory and swap,
// or less under `ulimit -v`. What other processes use is not counted.
func room() int64 {
	room := int64(math.MaxInt64)
	var machine unix.Sysinfo_t
	if unix.Sysinfo(&machine) == nil {
		room = (int64(machine.Totalram) + int64(machine.Totalswap)) * int64(machine.Unit)
	}
	var addresses unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &addresses) == nil && addresses.Cur < math.MaxInt64 {
		room = min(room, int64(addresses.Cur)-mapped()+reusable())
	}
	return room
}

// mapped is the size of the process's address space, or 0 if it is unknown.
func mapped() int64 {
	var pages int64
	sizes, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(sizes), &pages)
	return pages * int64(os.Getpagesize())
}

// reusable is the part of the heap that is mapped but holds nothing.
func reusable() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}
