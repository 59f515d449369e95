package testdb

import (
	"os/exec"
	"syscall"
)

// endWithParent stops the server even if a test panics or is killed.
func endWithParent(command *exec.Cmd) {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Pdeathsig = syscall.SIGINT
}
