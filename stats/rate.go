// Package stats is the arithmetic behind gauge's verdicts. It does no I/O.
package stats

import (
	"encoding/json"
	"fmt"
	"math"
)

// z is the normal quantile of every 95% interval.
const z = 1.96

// Wilson returns the 95% score interval of a proportion p seen in n trials.
// n may be fractional. With no trials, the interval is [0, 1].
func Wilson(p, n float64) (lower, upper float64) {
	if n <= 0 {
		return 0, 1
	}
	centre := p + z*z/(2*n)
	half := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	// Rounding must not leave p outside its own interval at 0 or 1.
	return max(0, min(p, (centre-half)/scale)), min(1, max(p, (centre+half)/scale))
}

// Rate is a proportion with its 95% interval and its denominator, which travel
// together so that 0/0 cannot be shown as 0%.
type Rate struct {
	Value float64 `json:"value"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	N     int     `json:"n"`
	// Biased marks a rate for which no interval holds, such as one at an early stop.
	Biased bool `json:"-"`
}

// NewRate returns the rate of hits in n trials, with its Wilson interval.
func NewRate(hits float64, n int) Rate {
	if n == 0 {
		return Rate{Upper: 1}
	}
	r := Rate{Value: hits / float64(n), N: n}
	r.Lower, r.Upper = Wilson(r.Value, float64(n))
	return r
}

// Defined reports whether the rate has a denominator.
func (r Rate) Defined() bool { return r.N > 0 }

// String reads like "92.5% (95% CI 82.1–97.0%, n=53)".
func (r Rate) String() string {
	if !r.Defined() {
		return "n/a (n=0)"
	}
	if r.Biased {
		return fmt.Sprintf("%s%% so far (n=%d)", Percent(r.Value), r.N)
	}
	return fmt.Sprintf("%s%% (95%% CI %s–%s%%, n=%d)", Percent(r.Value), Percent(r.Lower), Percent(r.Upper), r.N)
}

// Percent formats a proportion to a tenth of a point. Only a perfect one reads
// 100.0, and only none at all reads 0.0.
func Percent(p float64) string {
	if p > 0 && p < 1 {
		p = min(max(p, 0.001), 0.999)
	}
	return fmt.Sprintf("%.1f", 100*p)
}

// MarshalJSON writes {value, lower, upper, n}, with nulls when n is 0.
func (r Rate) MarshalJSON() ([]byte, error) {
	var out struct {
		Value *float64 `json:"value"`
		Lower *float64 `json:"lower"`
		Upper *float64 `json:"upper"`
		N     int      `json:"n"`
	}
	if out.Value, out.N = r.Ptr(), r.N; r.Defined() && !r.Biased {
		out.Lower, out.Upper = &r.Lower, &r.Upper
	}
	return json.Marshal(out)
}

// Ptr returns the value, or nil if there is no denominator.
func (r Rate) Ptr() *float64 {
	if !r.Defined() {
		return nil
	}
	return &r.Value
}
