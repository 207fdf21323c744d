package gold

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/words"
)

const planDraws = 2000

// Forecast is how a holdout would do, judging by a dev run.
type Forecast struct {
	RunID string `json:"runId"`
	// Feasible is set if some holdout has an 80% chance to pass. Size, Threshold and
	// Chance are then the smallest such plan, and otherwise the best that there is.
	Feasible  bool    `json:"feasible"`
	Size      int     `json:"size"`
	Threshold string  `json:"threshold"`
	Chance    float64 `json:"chance"`
	// Sampled counts the sample's items, and Holdout those in its holdout.
	Sampled int  `json:"sampled"`
	Holdout int  `json:"holdout"`
	Opened  bool `json:"opened"`
	// Unlabelled counts the dev items that the forecast took at their worst.
	Unlabelled int             `json:"unlabelled"`
	Levels     []LevelForecast `json:"levels"`
}

// LevelForecast is the chance to pass at one threshold.
type LevelForecast struct {
	Threshold string `json:"threshold"`
	// Planned is with a holdout of the planned size, and Current with the one sealed.
	Planned float64 `json:"planned"`
	Current float64 `json:"current"`
}

// Plan forecasts the holdout size and the threshold that give an 80% chance to
// pass the task's gate. It reads the dev run in dir or, if dir is empty, the last
// one of the extractor, or of any if that is empty too.
func (p *Project) Plan(dir, extractor string) (*Forecast, error) {
	r, err := p.devRun(dir, extractor)
	ledger := seal.Beside(p.Paths.Sample)
	if err := errors.Join(err, ledger.Read()); err != nil {
		return nil, err
	}
	state := ledger.State()
	f := &Forecast{RunID: r.Config.RunID, Sampled: len(state.Items), Holdout: len(ofSplit(state.Items, Holdout)), Opened: len(state.Looks) > 0, Unlabelled: r.Config.ItemsSkipped}
	structured := slices.ContainsFunc(r.Decided().Gate.Criteria, func(c Criterion) bool { return c.Name == "minStructuredExactMatch" })
	var planners []gate.Planner
	for _, t := range r.PerThreshold {
		planners = append(planners, gate.Planner{Limits: p.gate.limits(p.negative != "", structured), Seen: t.Strata, Draws: planDraws})
	}
	size, best, chances := gate.Choose(planners)
	f.Size, f.Threshold, f.Chance, f.Feasible = size, r.PerThreshold[best].Threshold, chances[best], chances[best] >= gate.Target
	for i, t := range r.PerThreshold {
		f.Levels = append(f.Levels, LevelForecast{t.Threshold, chances[i], planners[i].ChanceAt(f.Holdout)})
	}
	return f, nil
}

func (p *Project) devRun(dir, extractor string) (*Results, error) {
	dirs := slices.DeleteFunc(p.Runs(), func(dir string) bool { return !strings.HasSuffix(dir, "-"+string(Dev)) })
	if dir != "" {
		dirs = []string{dir}
	}
	for _, dir := range dirs {
		r, err := ReadResults(dir)
		switch {
		case err != nil:
			return nil, err
		case r.Config.Split != Dev:
			return nil, fmt.Errorf("%s is a run of the holdout; plan from a dev run", dir)
		case extractor == "" || r.Config.Extractor == extractor:
			return r, nil
		}
	}
	return nil, errors.New("there is no dev run to plan from; start with `gauge eval --split dev`")
}

// advise says, of a failed gate, whether the extractor is short or the evidence is.
func advise(r *Results, limits gate.Limits) string {
	t := r.Decided()
	var short []string
	for _, c := range t.Gate.Criteria {
		if !c.Pass && !c.Evidence {
			short = append(short, c.Title)
		}
	}
	switch {
	case short != nil && r.Config.ItemsSkipped > 0:
		return fmt.Sprintf("The figures are short on %s, with %s counted at the worst value. Label those before blaming the extractor.", strings.Join(short, ", "), words.Count(r.Config.ItemsSkipped, "unlabelled item"))
	case short != nil:
		return fmt.Sprintf("The extractor is short, on %s. Improve it on dev: more labels would not raise that.", strings.Join(short, ", "))
	case t.Pooled.PredictedPositives == 0 && t.Pooled.FN > 0:
		return "The extractor is short: it found nothing."
	}
	size, chance := gate.Planner{Limits: limits, Seen: t.Strata, Draws: planDraws}.Size()
	if chance < gate.Target {
		return fmt.Sprintf("The evidence is short, and too thin to plan on: the best forecast is a %.0f%% chance to pass, with about %s. Label more dev items first.", 100*chance, words.Count(size, "label"))
	}
	advice := fmt.Sprintf("The evidence is short, not the extractor: about %s (%s more than here) would pass %.0f%% of the time.", words.Count(size, "label"), words.Number(max(1, size-r.Config.Items)), 100*chance)
	if r.Config.Split == Holdout {
		return fmt.Sprintf("%s Topping up an opened holdout would void its verdict, so seal a fresh one: gauge sample --new-round --total %d", advice, size)
	}
	return advice + " `gauge plan` sizes the holdout."
}
