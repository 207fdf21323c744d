//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMebibytes(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // It counts bytes, and not kibibytes.
		peak /= 1024
	}
	return peak
}
