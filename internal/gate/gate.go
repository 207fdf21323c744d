// Package gate is the release gate's arithmetic: what each item counts for, the
// six criteria, and the forecast of passing them. It does no I/O.
package gate

import (
	"fmt"

	"github.com/gauge/gauge/stats"
)

// Class is a gold or predicted kind, as the gate sees it.
type Class int

// The classes.
const (
	// Missing is an item with no label, or no usable prediction.
	Missing Class = iota
	Negative
	Gated
	Other
)

// Tally is a ratio's numerator, and the rest of its denominator.
type Tally struct {
	Hits   int `json:"hits,omitzero"`
	Misses int `json:"misses,omitzero"`
}

// Count counts one trial.
func (t *Tally) Count(hit bool) {
	if hit {
		t.Hits++
	} else {
		t.Misses++
	}
}

// Rate is the plain rate, with its Wilson interval.
func (t Tally) Rate() stats.Rate { return stats.NewRate(float64(t.Hits), t.Hits+t.Misses) }

func (t *Tally) add(other Tally, times int) {
	t.Hits, t.Misses = t.Hits+times*other.Hits, t.Misses+times*other.Misses
}

// Cell is what an item, or many, counts for in each of the gate's figures.
type Cell struct {
	Precision  Tally `json:"precision,omitzero"`
	Recall     Tally `json:"recall,omitzero"`
	NegativeFP Tally `json:"negativeFp,omitzero"`
	Fields     Tally `json:"fields,omitzero"`
	// Positives are predicted positives with a label.
	Positives int `json:"positives,omitzero"`
}

// Add adds other, so many times.
func (c *Cell) Add(other Cell, times int) {
	c.Precision.add(other.Precision, times)
	c.Recall.add(other.Recall, times)
	c.NegativeFP.add(other.NegativeFP, times)
	c.Fields.add(other.Fields, times)
	c.Positives += times * other.Positives
}

// Item returns the Cell of an item, but for its fields. Whatever is Missing takes
// its worst value in each figure, so hiding it can never help.
func Item(gold, predicted Class, sameKind bool) (c Cell) {
	complete := gold != Missing && predicted != Missing
	if predicted == Gated || predicted == Missing {
		c.Precision.Count(complete && sameKind)
	}
	if gold == Gated || gold == Missing {
		c.Recall.Count(complete && sameKind)
	}
	if gold == Negative || gold == Missing && predicted != Negative {
		c.NegativeFP.Count(predicted != Negative)
	}
	if complete && predicted == Gated {
		c.Positives = 1
	}
	return c
}

// Stratum is the sampled items of one part of the corpus.
type Stratum struct {
	// Size counts its items in the corpus, and Sampled those that Cell sums.
	Size, Sampled int
	Cell
	// NoPositives says that it was drawn from items that were not predicted
	// positive, so it can hide no false positive.
	NoPositives bool
}

// Strata are a whole sample.
type Strata []Stratum

// Unsampled reports whether a part of the corpus has no item to speak for it.
// Nothing can be measured then.
func (all Strata) Unsampled() bool {
	for _, s := range all {
		if s.Size > 0 && s.Sampled == 0 {
			return true
		}
	}
	return false
}

// Ratio weights a tally of each stratum to undo the sampling.
func (all Strata) Ratio(tally func(i int) Tally) stats.Ratio {
	if all.Unsampled() {
		return nil
	}
	r := make(stats.Ratio, 0, len(all))
	for i, s := range all {
		if t := tally(i); s.Size > 0 {
			r = append(r, stats.Stratum{Hits: t.Hits, Misses: t.Misses, Weight: float64(s.Size) / float64(s.Sampled)})
		}
	}
	return r
}

// Precision is that of the gated kinds together, in the corpus.
func (all Strata) Precision() stats.Ratio {
	if last := len(all) - 1; last > 0 && all[last].NoPositives && all[last].Precision == (Tally{}) {
		all = all[:last]
	}
	return all.Ratio(func(i int) Tally { return all[i].Precision })
}

// Recall is that of the gated kinds together, in the corpus.
func (all Strata) Recall() stats.Ratio { return all.Ratio(func(i int) Tally { return all[i].Recall }) }

// NegativeFP is the share of the corpus's negatives that are called something else.
func (all Strata) NegativeFP() stats.Ratio {
	return all.Ratio(func(i int) Tally { return all[i].NegativeFP })
}

// Fields is the share of structured fields that match, in the corpus.
func (all Strata) Fields() stats.Ratio { return all.Ratio(func(i int) Tally { return all[i].Fields }) }

// Limits are the six criteria. The last two are nil where they do not apply.
type Limits struct {
	MinPooledPrecision      float64  `json:"minPooledPrecision"`
	MinWilsonLower          float64  `json:"minWilsonLower"`
	MinPooledRecall         float64  `json:"minPooledRecall"`
	MinPredictedPositives   int      `json:"minPredictedPositives"`
	MaxNegativeFpRate       *float64 `json:"maxNegativeFpRate"`
	MinStructuredExactMatch *float64 `json:"minStructuredExactMatch"`
}

// Criterion is one of the gate's checks.
type Criterion struct {
	// Name is its key in the task file, and Title its name for people.
	Name  string  `json:"name"`
	Title string  `json:"title"`
	Limit float64 `json:"limit"`
	Pass  bool    `json:"pass"`
	// Rate is what it measures, unless that is the Count.
	Rate  *stats.Rate `json:"rate,omitzero"`
	Count *int        `json:"count,omitzero"`
	// Evidence is set on a failure that more labels could mend.
	Evidence bool   `json:"evidence,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

// rule is a criterion on a ratio.
type rule struct {
	name, title string
	limit       *float64
	ratio       func(Strata) stats.Ratio
	// A rule is a floor on the estimate, unless it is a ceiling or on the bound.
	ceiling, bound bool
}

func (l *Limits) rules() [5]rule {
	return [...]rule{
		{name: "minPooledPrecision", title: "pooled precision", limit: &l.MinPooledPrecision, ratio: Strata.Precision},
		{name: "minWilsonLower", title: "Wilson 95% lower bound", limit: &l.MinWilsonLower, ratio: Strata.Precision, bound: true},
		{name: "minPooledRecall", title: "pooled recall", limit: &l.MinPooledRecall, ratio: Strata.Recall},
		{name: "maxNegativeFpRate", title: "negative-kind FP rate", limit: l.MaxNegativeFpRate, ratio: Strata.NegativeFP, ceiling: true},
		{name: "minStructuredExactMatch", title: "structured-field exact match", limit: l.MinStructuredExactMatch, ratio: Strata.Fields},
	}
}

const slack = 1e-12

// holds is false for what cannot be measured.
func (r rule) holds(all Strata) bool {
	ratio := r.ratio(all)
	switch value, measured := ratio.Estimate(); {
	case !measured:
		return false
	case r.ceiling:
		return value <= *r.limit+slack
	case r.bound:
		return *r.limit == 0 || ratio.Above(*r.limit-slack)
	default:
		return value >= *r.limit-slack
	}
}

func (all Strata) positives() (n int) {
	for _, s := range all {
		n += s.Positives
	}
	return n
}

// Passes reports whether a sample meets every criterion that applies.
func (l *Limits) Passes(all Strata) bool {
	if all.positives() < l.MinPredictedPositives {
		return false
	}
	for _, r := range l.rules() {
		if r.limit != nil && !r.holds(all) {
			return false
		}
	}
	return true
}

// Explain returns each criterion that applies, with why it fails if it does.
func (l *Limits) Explain(all Strata) []Criterion {
	n := all.positives()
	list := []Criterion{{Name: "minPredictedPositives", Title: "predicted positives", Limit: float64(l.MinPredictedPositives), Count: &n, Pass: n >= l.MinPredictedPositives}}
	if c := &list[0]; !c.Pass {
		c.Evidence, c.Reason = true, fmt.Sprintf("undersized denominator: %d pooled predicted positives < %d — label more and re-seal before evaluating", n, l.MinPredictedPositives)
	}
	for _, r := range l.rules() {
		if r.limit == nil {
			continue
		}
		rate := r.ratio(all).Rate()
		c := Criterion{Name: r.name, Title: r.title, Limit: *r.limit, Rate: &rate, Pass: r.holds(all)}
		switch {
		case c.Pass:
		case all.Unsampled():
			c.Evidence, c.Reason = true, r.title+" cannot be measured: a stratum of the corpus has no item in this split"
		case !rate.Defined():
			c.Evidence, c.Reason = true, r.title+" cannot be measured: no item counts toward it"
		case r.ceiling:
			c.Reason = fmt.Sprintf("%s %s > %v", r.title, apart(rate.Value, c.Limit), c.Limit)
		case r.bound:
			c.Evidence, c.Reason = rate.Value > c.Limit, fmt.Sprintf("%s %s < %v", r.title, apart(rate.Lower, c.Limit), c.Limit)
		default:
			c.Reason = fmt.Sprintf("%s %s < %v", r.title, apart(rate.Value, c.Limit), c.Limit)
		}
		list = append(list, c)
	}
	return list
}

// apart formats value with enough digits to tell it from limit.
func apart(value, limit float64) string {
	digits := 3
	for digits < 12 && fmt.Sprintf("%.*f", digits, value) == fmt.Sprintf("%.*f", digits, limit) {
		digits++
	}
	return fmt.Sprintf("%.*f", digits, value)
}
