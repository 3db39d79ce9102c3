//go:build unix

package uci

import (
	"os/exec"
	"syscall"
)

// startChild starts cmd and returns a function that kills it with all its
// children. A process group of its own gives that, and also keeps the
// terminal's Ctrl-C from looking like a crash of the engine.
func startChild(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, cmd.Start()
}
