//go:build unix && !linux

package proc

import "syscall"

// endWithParent does nothing here. If gauge is killed outright, the command
// only sees its stdin end.
func endWithParent(*syscall.SysProcAttr) {}
