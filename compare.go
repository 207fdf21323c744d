package gauge

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/gauge/gauge/internal/baseline"
)

// Side is one side of a comparison: a run or, if Provider is set, that
// provider's part of it.
type Side struct {
	*Report
	Provider string
}

func (s Side) cases() iter.Seq2[Case, error] {
	return func(yield func(Case, error) bool) {
		for c, err := range foldRepeats(s.Info, ReadRun(s.Dir)) {
			if s.Provider != "" {
				c.ID.Variant = ""
			}
			if (err != nil || s.Provider == "" || s.Evals[c.Eval].Provider == s.Provider) && !yield(c, err) {
				return
			}
		}
	}
}

// Comparison is how a second run differs from a first. It must be closed.
type Comparison struct {
	First, Second Side
	// Gap is over the cases that both graded.
	Gap *Gap
	// Changes counts the second's cases. New ones have no grade in the first.
	Changes map[Change]int
	// Lost counts the cases that the first graded, and that errored or were not
	// run in the second. Missing ones are not in the second at all.
	Lost, Missing int
	// Verdict is Fail if the second is worse beyond noise, and otherwise Open if it
	// lost cases: an error must not hide a failure.
	Verdict Verdict

	dir   string
	index *baseline.Index
}

// Compare compares two runs, or two providers, case by case.
func Compare(first, second Side) (_ *Comparison, err error) {
	c := &Comparison{First: first, Second: second, Changes: map[Change]int{}}
	if c.dir, err = os.MkdirTemp("", "gauge-compare-"); err != nil {
		return nil, err
	}
	if c.Missing, err = c.indexFirst(); err == nil {
		err = c.fold()
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// indexFirst makes a baseline of the first side.
func (c *Comparison) indexFirst() (entries int, _ error) {
	path := filepath.Join(c.dir, baselineName)
	b, err := baseline.NewBuilder(path)
	if err != nil {
		return 0, err
	}
	defer b.Close()
	for each, err := range c.First.cases() {
		if err == nil && each.Graded() {
			err = b.Add(each.entry())
		}
		if err != nil {
			return 0, err
		}
	}
	if entries, err = b.Write(nil); err == nil {
		c.index, err = baseline.Load(path, path)
	}
	return entries, err
}

func (c *Comparison) fold() error {
	var test gapTest
	for each, err := range c.Cases() {
		if err != nil {
			return err
		}
		if c.Changes[each.Change]++; each.Baseline == nil {
			continue
		}
		scaled := each.scaled || each.Baseline.Scaled
		values := each.values(scaled)
		if c.Missing--; len(values) == 0 {
			c.Lost++
		}
		test.add(baselineValues(each.Baseline, scaled), values)
	}
	switch c.Gap = test.gap(1); {
	case c.Gap == nil && c.Lost == 0:
		return errors.New("the two runs have no graded case in common; compare runs of the same evals")
	case c.Gap.Worse():
		c.Verdict = Fail
	case c.Lost == 0 && !c.Second.Info.Ended.IsZero():
		c.Verdict = Pass
	}
	return nil
}

// Cases streams the second side's cases, each with the first's as its Baseline.
func (c *Comparison) Cases() iter.Seq2[Case, error] {
	return withEntries(c.index, c.Second.cases(), func(each *Case) { each.Worse = each.compare() })
}

// Close removes the comparison's scratch files.
func (c *Comparison) Close() { _ = os.RemoveAll(c.dir) }

// Name reads like "20270104-103355-123abc [openai/gpt-4o]".
func (s Side) Name() string {
	if s.Provider == "" {
		return s.Info.ID
	}
	return fmt.Sprintf("%s [%s]", s.Info.ID, s.Provider)
}
