//go:build unix && !linux

package uci

import "syscall"

// dieWithParent cannot be arranged here. If this process is killed outright,
// the engine's input ends, which engines take as "quit".
func dieWithParent(*syscall.SysProcAttr) {}
