package stats

import (
	"math"
	"slices"
)

// Alpha is the chance of a false alarm that each one-sided test is allowed.
const Alpha = 0.025

// maxExact is the most cases for which Paired convolves exactly.
const maxExact = 500

// Paired tests whether a suite's values have fallen, by permuting each case's
// runs between before and after. With one pass-or-fail run a side it is
// McNemar's exact test. Its memory does not grow with the suite.
type Paired struct {
	// Cases counts those added, and Informative those whose runs differ at all.
	Cases, Informative int

	exact []pairedCase
	// These sum over the informative cases, each less its own minimum.
	total, gcd     int
	mean, variance float64
}

type pairedCase struct {
	values []int
	after  int
}

// Add adds a case's runs, each a value from 0 to 100.
func (t *Paired) Add(before, after []int) {
	if len(before) == 0 || len(after) == 0 {
		return
	}
	t.Cases++
	values := slices.Concat(before, after)
	least := slices.Min(values)
	if least == slices.Max(values) {
		return
	}
	var sum, squares float64
	for i := range values {
		values[i] -= least
		sum, squares = sum+float64(values[i]), squares+float64(values[i]*values[i])
		for x := values[i]; x != 0; {
			t.gcd, x = x, t.gcd%x
		}
		if i >= len(before) {
			t.total += values[i]
		}
	}
	k := float64(len(values))
	t.mean += float64(len(after)) * sum / k
	t.variance += float64(len(before)*len(after)) * (squares/k - sum*sum/(k*k)) / (k - 1)
	if t.Informative++; t.Informative <= maxExact {
		t.exact = append(t.exact, pairedCase{values, len(after)})
	}
}

// P returns the chance of a total this low, or lower, if nothing had changed.
func (t *Paired) P() float64 {
	if t.Informative == 0 {
		return 1
	}
	if t.Informative > maxExact {
		return math.Erfc(-(float64(t.total)+0.5*float64(t.gcd)-t.mean)/math.Sqrt(2*t.variance)) / 2
	}
	limit := t.total / t.gcd
	chances := []float64{1}
	for _, c := range t.exact {
		own := c.distribution(t.gcd)
		next := make([]float64, min(len(chances)+len(own)-1, limit+1))
		for x, p := range own {
			for s := 0; p > 0 && s < len(chances) && s+x <= limit; s++ {
				next[s+x] += chances[s] * p
			}
		}
		chances = next
	}
	return min(1, sum(chances))
}

// Fell reports whether the fall is beyond noise.
func (t *Paired) Fell() bool { return t.P() <= Alpha+1e-12 }

// distribution is that of the sum of c.after values, drawn without replacement.
func (c pairedCase) distribution(unit int) []float64 {
	size := c.after*slices.Max(c.values)/unit + 1
	ways := make([][]float64, c.after+1)
	for j := range ways {
		ways[j] = make([]float64, size)
	}
	ways[0][0] = 1
	for _, value := range c.values {
		for j, x := c.after, value/unit; j > 0; j-- {
			for s := x; s < size; s++ {
				ways[j][s] += ways[j-1][s-x]
			}
		}
	}
	out := ways[c.after]
	all := sum(out)
	for s := range out {
		out[s] /= all
	}
	return out
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// Rerun decides whether a case that had a bad run is broken or flaky. The chance
// that any case which is still good half the time is called broken is at most Alpha.
type Rerun struct {
	// Suspects is how many of the suite's cases had a bad run.
	Suspects int
	// Bad counts the bad ones of the Runs so far.
	Runs, Bad int
}

// Add records a rerun.
func (r *Rerun) Add(bad bool) {
	if r.Runs++; bad {
		r.Bad++
	}
}

// Evidence is the wealth of a bet that the case is broken.
func (r *Rerun) Evidence() float64 {
	return math.Pow(1.8, float64(r.Bad)) * math.Pow(0.2, float64(r.Runs-r.Bad))
}

// Broken reports whether the evidence is enough.
func (r *Rerun) Broken() bool { return r.Evidence() >= float64(r.Suspects)/Alpha }

// Done reports whether to stop. A case that is then not Broken is flaky.
func (r *Rerun) Done() bool { return r.Broken() || r.Evidence() <= 0.25 || r.Runs == 30 }
