package main

import (
	"math"
	"os"
)

// peakMebibytes is not measured on Windows.
func peakMebibytes(*os.ProcessState) float64 { return math.NaN() }
