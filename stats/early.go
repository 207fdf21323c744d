package stats

// stakes are the bets that Sequential averages over.
var stakes = [...]float64{0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9}

// Sequential decides whether the mean of N results reaches a target, from as few
// as it can. Given the results in a random order, its answer differs from that of
// all N with a chance of at most 5%. It bets on draws without replacement.
type Sequential struct {
	// Seen counts the results used.
	Seen int
	// Decided is set once Pass is the answer. If it is Certain, the results that
	// are left could not have changed it.
	Decided, Pass, Certain bool

	n        int
	need     float64
	up, down [len(stakes)]float64
}

// NewSequential starts a test of whether n results have a mean of at least target.
func NewSequential(n int, target float64) *Sequential {
	s := &Sequential{n: n, need: target * float64(n)}
	for i := range stakes {
		s.up[i], s.down[i] = 1, 1
	}
	if target == 0 {
		s.Decided, s.Pass, s.Certain = true, true, true
	}
	return s
}

// Add takes the next result, from 0 to 1. It does nothing once the test is decided.
func (s *Sequential) Add(x float64) {
	if s.Decided {
		return
	}
	// m is what the rest would average if the whole were exactly on target.
	m := min(1, s.need/float64(s.n-s.Seen))
	for i, c := range stakes {
		if s.up[i] *= 1 - c + c*x/m; m < 1-1e-12 {
			s.down[i] *= 1 - c + c*(1-x)/(1-m)
		}
	}
	s.need, s.Seen = s.need-x, s.Seen+1
	const slack, enough = 1e-9, 1 / 0.05
	up, down := s.Wealth()
	switch {
	case s.need <= slack:
		s.Decided, s.Certain, s.Pass = true, true, true
	case float64(s.n-s.Seen) < s.need-slack:
		s.Decided, s.Certain = true, true
	case up >= enough:
		s.Decided, s.Pass = true, true
	case down >= enough:
		s.Decided = true
	}
}

// Wealth returns the evidence for a pass, and for a fail. Either decides at 20.
func (s *Sequential) Wealth() (up, down float64) {
	return sum(s.up[:]) / float64(len(stakes)), sum(s.down[:]) / float64(len(stakes))
}

// Lookahead is how many results past the last one used may be asked for. More
// would be paid for and thrown away.
func (s *Sequential) Lookahead() int { return max(16, s.Seen/2) }
