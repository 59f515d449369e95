//go:build !linux

package testdb

import "os/exec"

func endWithParent(*exec.Cmd) {}
