package proc

import "syscall"

// endWithParent has the kernel end the command if gauge is killed outright.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
