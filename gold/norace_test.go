//go:build !race

package gold

const raceDivisor = 1
