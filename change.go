package gauge

import "fmt"

// Change is how a case differs from its baseline entry.
type Change string

// The changes. The first three are regressions.
const (
	Broke         Change = "broke"
	ScoreDropped  Change = "dropped"
	OutputChanged Change = "changed"
	Fixed         Change = "fixed"
	// A Suspect had a run worse than any of a baseline of several. It is Flaky once
	// its reruns have been good enough.
	Suspect Change = "suspect"
	Flaky   Change = "flaky"
	// New is a case that the baseline lacks.
	New Change = "new"
)

// maxDrop is how far a score may fall without being a regression.
const maxDrop = 0.05

// compare sets the case's Change from its baseline entry, and returns the words
// for one that is for the worse.
func (c *Case) compare() (worse string) {
	was := c.Baseline
	switch {
	case was == nil:
		c.Change = New
	case c.Status == Errored || c.Status == Skipped:
	case was.Pass && c.Status == Failed:
		c.Change, worse = Broke, "was passing, now fails"
		if c.Error == "" && was.Score-c.Score > maxDrop+slack && (was.Score < 1 || c.Score > 0) {
			worse += "; " + c.drop()
		}
	case c.Error == "" && was.Score-c.Score > maxDrop+slack:
		c.Change, worse = ScoreDropped, c.drop()
	case !was.Pass && c.Status == Passed:
		c.Change = Fixed
	case len(c.Assertions) == 0 && !was.Varied && (c.varied || c.Output != was.Output):
		c.Change, worse = OutputChanged, "output changed"
	}
	return worse
}

func (c *Case) drop() string {
	return fmt.Sprintf("score dropped %.2f → %.2f", c.Baseline.Score, c.Score)
}
