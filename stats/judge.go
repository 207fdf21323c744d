package stats

import "math"

// Agreement counts outputs by a judge's verdict and a person's.
type Agreement struct {
	BothPass   int `json:"bothPass"`
	OnlyJudge  int `json:"onlyJudge"`
	OnlyPerson int `json:"onlyPerson"`
	BothFail   int `json:"bothFail"`
}

// Add counts an output.
func (a *Agreement) Add(judge, person bool) {
	switch {
	case judge && person:
		a.BothPass++
	case judge:
		a.OnlyJudge++
	case person:
		a.OnlyPerson++
	default:
		a.BothFail++
	}
}

func (a Agreement) n() int { return a.BothPass + a.OnlyJudge + a.OnlyPerson + a.BothFail }

// Rate is the share on which the two agree.
func (a Agreement) Rate() Rate { return NewRate(float64(a.BothPass+a.BothFail), a.n()) }

// Sensitivity is the share of the person's passes that the judge passes.
func (a Agreement) Sensitivity() Rate { return NewRate(float64(a.BothPass), a.BothPass+a.OnlyPerson) }

// Specificity is the share of the person's fails that the judge fails.
func (a Agreement) Specificity() Rate { return NewRate(float64(a.BothFail), a.BothFail+a.OnlyJudge) }

// Kappa is Cohen's: 1 is full agreement, and 0 that of chance. It is undefined
// if both gave one and the same verdict throughout.
func (a Agreement) Kappa() Rate {
	n := float64(a.n())
	chance := float64((a.BothPass+a.OnlyJudge)*(a.OnlyJudge+a.BothFail)+(a.OnlyPerson+a.BothFail)*(a.BothPass+a.OnlyPerson)) / (n * n)
	if !(chance > 0) {
		return Rate{}
	}
	differ := NewRate(float64(a.OnlyJudge+a.OnlyPerson), a.n())
	return Rate{Value: 1 - differ.Value/chance, Lower: max(-1, 1-differ.Upper/chance), Upper: 1 - differ.Lower/chance, N: a.n()}
}

// Corrected is the pass rate that the person would give all the outputs, of
// which the judge passed and failed so many. It stratifies on the judge's verdict.
func (a Agreement) Corrected(judgePassed, judgeFailed int) Rate {
	r := Rate{N: a.n()}
	var below, above float64
	for _, s := range []struct{ all, pass, labelled int }{
		{judgePassed, a.BothPass, a.BothPass + a.OnlyJudge}, {judgeFailed, a.OnlyPerson, a.OnlyPerson + a.BothFail},
	} {
		p, lower, upper := 0.5, 0.0, 1.0
		if s.labelled > 0 {
			p = float64(s.pass) / float64(s.labelled)
			if lower, upper = p, p; s.labelled < s.all {
				lower, upper = Wilson(p, float64(s.labelled)*float64(s.all-1)/float64(s.all-s.labelled))
			}
		}
		weight := float64(s.all) / float64(max(1, judgePassed+judgeFailed))
		r.Value, below, above = r.Value+weight*p, math.Hypot(below, weight*(p-lower)), math.Hypot(above, weight*(upper-p))
	}
	r.Lower, r.Upper = max(0, r.Value-below), min(1, r.Value+above)
	return r
}
