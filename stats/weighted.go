package stats

import "slices"

// Stratum is one stratum's part of a ratio.
type Stratum struct {
	// Hits count toward the numerator, and Misses are the rest of the denominator.
	Hits, Misses int
	// Weight is how many items of the population each sampled one stands for.
	Weight float64
}

// Ratio is a proportion measured on a stratified sample. It needs every stratum,
// even one with no counts: errors that it could be hiding widen the interval.
type Ratio []Stratum

// Estimate returns the weighted proportion, and false if its denominator is empty.
func (r Ratio) Estimate() (float64, bool) {
	var hits, all float64
	for _, s := range r {
		hits, all = hits+s.Weight*float64(s.Hits), all+s.Weight*float64(s.Hits+s.Misses)
	}
	if all == 0 {
		return 0, false
	}
	return hits / all, true
}

// Above reports whether p is below the 95% interval. It is Pearson's test for
// Poisson counts, which with equal weights is Wilson's.
func (r Ratio) Above(p float64) bool {
	var score, heaviest, slope float64
	for _, s := range r {
		score += s.Weight * (float64(s.Hits)*(1-p) - float64(s.Misses)*p)
		heaviest = max(heaviest, s.Weight)
	}
	if score <= z*z*heaviest*p {
		return false
	}
	for _, s := range r {
		u, v := s.Weight*(1-p), s.Weight*p
		slope += float64(s.Hits)*u/(score+z*z*u) - float64(s.Misses)*v/(score-z*z*v)
	}
	return slope > 0
}

func (r Ratio) lower() float64 {
	low, high := 0.0, 1.0
	for range 60 {
		if mid := (low + high) / 2; r.Above(mid) {
			low = mid
		} else {
			high = mid
		}
	}
	return low
}

// Rate returns the estimate with its interval. Its N counts the sampled items.
func (r Ratio) Rate() Rate {
	value, ok := r.Estimate()
	if !ok {
		return NewRate(0, 0)
	}
	rate, opposite := Rate{Value: value, Lower: r.lower()}, slices.Clone(r)
	for i, s := range r {
		rate.N += s.Hits + s.Misses
		opposite[i].Hits, opposite[i].Misses = s.Misses, s.Hits
	}
	rate.Upper = 1 - opposite.lower()
	return rate
}
