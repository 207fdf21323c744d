package gold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/seal"
)

// scored is an item with its label and its answer.
type scored struct {
	*entry
	*answer
	// gold is empty if it has no label, or no row.
	gold   string
	fields []FieldComparison
	// stratum is its place among the weighting's sizes, or -1 if it has none.
	stratum int
}

// predicted returns the kind at a threshold, or "" if there is no prediction.
func (s *scored) predicted(level int) string {
	if s.problem != "" {
		return ""
	}
	return s.at[level]
}

// scorer turns a split's items into figures.
type scorer struct {
	*Project
	items []scored
	// sizes count each stratum's items in the corpus.
	sizes []int
	// byPrediction is set if the strata are predicted positives, and the others.
	byPrediction bool
	// structured is the number of structured fields, and limits the gate.
	structured int
	limits     gate.Limits
}

// newScorer joins items, answers and labels. pooled says that the answers are
// those that the holdout was stratified by.
func (p *Project) newScorer(s *seal.Seal, entries []entry, answers []answer, labels map[string]*label, pooled bool) (*scorer, error) {
	sc := &scorer{Project: p, items: make([]scored, len(entries)), structured: p.structured}
	names, anyField := map[string]bool{}, false
	for i := range entries {
		it := scored{entry: &entries[i], answer: &answers[i]}
		if l := current(labels, it.ID); l != nil && it.row != "" {
			it.gold = l.kind
			if p.compare != nil && it.problem == "" && slices.Contains(it.at, l.kind) && l.kind != p.negative {
				var err error
				if it.fields, err = p.compare(parse(l.row), parse(it.output)); err != nil {
					return nil, fmt.Errorf("cannot compare the fields of %q: %w", it.ID, err)
				}
			}
		}
		for _, f := range it.fields {
			if anyField = true; f.Type != Freetext {
				names[f.Field] = true
			}
		}
		sc.items[i] = it
	}
	if sc.structured < 0 { // Unless its code has shown otherwise, the criterion applies.
		if sc.structured = len(names); !anyField {
			sc.structured = 1
		}
	}
	sc.limits = p.gate.limits(p.negative != "", sc.structured > 0)
	sc.weigh(s, pooled)
	return sc, nil
}

// weigh puts each item in its stratum.
func (sc *scorer) weigh(s *seal.Seal, pooled bool) {
	fromPool := func(it *scored) bool { return it.Stratum == seal.Predicted || it.Stratum == seal.Others }
	stratum := func(*scored) int { return 0 }
	sc.sizes = []int{len(sc.items)}
	switch {
	case !or(sc.gate.Weighted, true):
	case s.Pool != nil && sc.items[0].Split == Holdout:
		sc.sizes, sc.byPrediction = s.Pool.Counts[:], pooled
		stratum = func(it *scored) int { return seal.Index(it.Stratum == seal.Others) }
	default:
		boosted := slices.ContainsFunc(sc.items, func(it scored) bool { return it.Stratum == seal.Boosted })
		if boosted {
			sc.sizes = s.Corpus[:]
		}
		stratum = func(it *scored) int {
			if fromPool(it) { // An earlier round chose it by a prediction, so it speaks for no stratum.
				return -1
			}
			return seal.Index(boosted && it.Matches)
		}
	}
	for i := range sc.items {
		sc.items[i].stratum = stratum(&sc.items[i])
	}
}

// cell is what an item counts for at a threshold.
func (sc *scorer) cell(it *scored, level int) gate.Cell {
	predicted := it.predicted(level)
	c := gate.Item(sc.class(it.gold), sc.class(predicted), it.gold == predicted)
	if it.gold == "" || predicted == "" {
		c.Fields.Misses = sc.structured
	} else if it.gold == predicted {
		for _, f := range it.fields {
			if f.Type != Freetext {
				c.Fields.Count(gate.SameValue(f.Gold, f.Predicted))
			}
		}
	}
	return c
}

// observe counts each stratum's outcomes. With hopeful, an item whose error a
// retry could clear is given the best answer that it could get.
func (sc *scorer) observe(level int, hopeful bool) []gate.Observed {
	seen := make([]gate.Observed, len(sc.sizes))
	for i, size := range sc.sizes {
		seen[i] = gate.Observed{Size: size, NoPositives: sc.byPrediction && i == 1}
	}
	for i := range sc.items {
		it := &sc.items[i]
		c := sc.cell(it, level)
		if gold := sc.class(it.gold); hopeful && it.open && gold == gate.Missing {
			c.Precision, c.NegativeFP = gate.Tally{}, gate.Tally{}
		} else if hopeful && it.open {
			if c = gate.Item(gold, gold, true); gold != gate.Negative {
				c.Fields.Hits = sc.structured
			}
		}
		if it.stratum >= 0 {
			seen[it.stratum].Add(c)
		}
	}
	return seen
}

func (sc *scorer) threshold(level int) Threshold {
	t := Threshold{Threshold: sc.thresholds()[level], Confusion: map[string]map[string]int{}, Strata: sc.observe(level, false)}
	strata := gate.Sum(t.Strata)
	t.Corpus = Corpus{Precision: strata.Precision().Rate(), Recall: strata.Recall().Rate(), StructuredExactMatch: strata.Fields().Rate()}
	if sc.negative != "" {
		t.Corpus.NegativeFpRate = strata.NegativeFP().Rate()
	}
	t.Gate = Decision{Pass: sc.limits.Passes(strata), Criteria: sc.limits.Explain(strata)}
	for _, c := range t.Gate.Criteria {
		if !c.Pass {
			t.Gate.Reasons = append(t.Gate.Reasons, c.Reason)
		}
	}
	var negatives gate.Tally
	for i := range sc.items {
		it := &sc.items[i]
		predicted := it.predicted(level)
		if it.gold == "" || predicted == "" {
			continue
		}
		if t.Confusion[it.gold] == nil {
			t.Confusion[it.gold] = map[string]int{}
		}
		t.Confusion[it.gold][predicted]++
		if it.gold == sc.negative && it.Stratum != seal.Boosted {
			negatives.Count(predicted != sc.negative)
		}
	}
	t.NegativeFpInterval = negatives.Rate()
	t.NegativeFpRate, t.Fields = t.NegativeFpInterval.Ptr(), sc.fields(level)
	sc.countKinds(&t, level, strata)
	return t
}

// kindTallies are one kind's precision and recall, in each stratum.
type kindTallies struct {
	Counts
	precision, recall [2]gate.Tally
}

func (sc *scorer) countKinds(t *Threshold, level int, strata gate.Strata) {
	all := map[string]*kindTallies{none: {}, "": {}}
	for _, kind := range sc.kinds {
		all[kind] = &kindTallies{}
	}
	// What is missing could be any kind, so it counts against each.
	missing := all[""]
	for i := range sc.items {
		it := &sc.items[i]
		predicted := it.predicted(level)
		gold, guess, right := all[it.gold], all[predicted], it.gold == predicted && predicted != ""
		switch {
		case it.gold == "":
		case predicted == "":
			gold.Errored++
			t.Pooled.Errored++
		case right:
			gold.TP++
		default:
			gold.FN++
			guess.FP++
		}
		if it.stratum >= 0 {
			guess.precision[it.stratum].Count(right)
			gold.recall[it.stratum].Count(right)
		}
	}
	for _, kind := range sc.kinds {
		own := all[kind]
		row := PerKind{Kind: kind, Counts: own.filled()}
		worst := func(own, missing [2]gate.Tally) func(int) gate.Tally {
			return func(i int) gate.Tally {
				return gate.Tally{Hits: own[i].Hits, Misses: own[i].Misses + missing[i].Misses}
			}
		}
		row.Corpus.Precision, row.Corpus.Recall = strata.Ratio(worst(own.precision, missing.precision)).Rate(), strata.Ratio(worst(own.recall, missing.recall)).Rate()
		if t.PerKind = append(t.PerKind, row); sc.class(kind) == gate.Gated {
			t.Pooled.TP, t.Pooled.FP, t.Pooled.FN = t.Pooled.TP+own.TP, t.Pooled.FP+own.FP, t.Pooled.FN+own.FN
		}
	}
	t.Pooled = t.Pooled.filled()
}

// filled works out the rates from TP, FP and FN.
func (c Counts) filled() Counts {
	c.PredictedPositives = c.TP + c.FP
	c.PrecisionInterval, c.RecallInterval = gate.Tally{Hits: c.TP, Misses: c.FP}.Rate(), gate.Tally{Hits: c.TP, Misses: c.FN}.Rate()
	c.Precision, c.Recall, c.F1 = c.PrecisionInterval.Ptr(), c.RecallInterval.Ptr(), gate.Tally{Hits: 2 * c.TP, Misses: c.FP + c.FN}.Rate().Ptr()
	if c.Precision != nil {
		c.PrecisionWilsonLower = new(c.PrecisionInterval.Lower)
	}
	return c
}

func (sc *scorer) fields(level int) (out Fields) {
	const poorF1 = 0.5
	var structured gate.Tally
	var f1 float64
	for i := range sc.items {
		it := &sc.items[i]
		if it.gold != it.predicted(level) {
			continue
		}
		for _, f := range it.fields {
			var match bool
			if f.Type == Freetext {
				score := gate.TokenF1(f.Gold, f.Predicted)
				match, f1, out.FreetextComparisons = score >= poorF1, f1+score, out.FreetextComparisons+1
			} else {
				match = gate.SameValue(f.Gold, f.Predicted)
				structured.Count(match)
			}
			if out.Comparisons++; !match {
				f.Type = cmp.Or(f.Type, Structured)
				out.Mismatches = append(out.Mismatches, Mismatch{it.ID, f})
			}
		}
	}
	out.StructuredMatches, out.StructuredInterval = structured.Hits, structured.Rate()
	if out.StructuredExactMatch = out.StructuredInterval.Ptr(); out.FreetextComparisons > 0 {
		out.FreetextMeanF1 = new(f1 / float64(out.FreetextComparisons))
	}
	return out
}

// calibration runs from the highest level to the lowest.
func (sc *scorer) calibration(strata gate.Strata) (table []Calibration) {
	if !slices.ContainsFunc(sc.items, func(it scored) bool { return it.confidence != "" }) {
		return nil
	}
	for _, level := range slices.Backward(sc.levels) {
		var plain gate.Tally
		var weighted [2]gate.Tally
		for i := range sc.items {
			if it := &sc.items[i]; it.confidence == level && it.kind != sc.negative {
				if it.gold != "" {
					plain.Count(it.kind == it.gold)
				}
				if it.stratum >= 0 {
					weighted[it.stratum].Count(it.kind == it.gold)
				}
			}
		}
		rate := plain.Rate()
		table = append(table, Calibration{level, rate.N, plain.Hits, rate.Ptr(), rate, strata.Ratio(func(i int) gate.Tally { return weighted[i] }).Rate()})
	}
	return table
}
