//go:build !unix

package testdb

import "os/exec"

func leaveRoot(string) (func(*exec.Cmd) *exec.Cmd, error) {
	return func(command *exec.Cmd) *exec.Cmd { return command }, nil
}
