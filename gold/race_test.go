//go:build race

package gold

// raceDivisor shortens the simulations, which run on one goroutine.
const raceDivisor = 10
