package gold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/rundir"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/secret"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/words"
)

// EvalOptions say what to evaluate.
type EvalOptions struct {
	Split Split
	// Extractor may be left out if the task has one, or its DefaultModel names one.
	Extractor     string
	Model, Effort string
	// Context is how many earlier items are shown. The default is 10.
	Context *int
	// Threshold is the confidence level of the verdict. The default is the lowest.
	Threshold string
	// AllowUnlabeled lets a holdout have items with no label, at their worst value.
	AllowUnlabeled bool
	// Reopen is the reason for another look at the holdout.
	Reopen string
	// Resume finishes the extractor's last dev run. A look always resumes.
	Resume bool
	// Run says how calls are made: its concurrency, cache, batch mode, cost limit,
	// timeout, prices, registry and progress.
	Run gauge.Options
}

func checkSplit(split Split) error {
	if split != Dev && split != Holdout {
		return fmt.Errorf("the split is %q; give --split dev or --split holdout", split)
	}
	return nil
}

// evaluation is one call of Eval.
type evaluation struct {
	*work
	state  seal.State
	level  int
	labels map[string]*label
	// aLabelID is an id from the labels, of any item.
	aLabelID string
	edited   []string
	id       string
}

// Eval runs an extractor on a split, and writes results.json to a new folder in
// the project's OutDir. A failed gate is a Verdict, and not an error. An attempt
// that the seal forbids is a [Refusal].
func (p *Project) Eval(ctx context.Context, opts EvalOptions) (*Results, error) {
	e, err := p.newEvaluation(ctx, opts)
	if err != nil {
		return nil, err
	}
	evaluate := e.dev
	if opts.Split == Holdout {
		evaluate = e.holdout
	}
	r, err := evaluate(ctx)
	if err != nil {
		return nil, err
	}
	r.Dir = filepath.Join(p.Paths.OutDir, e.id)
	if err := disk.ReplaceDerived(filepath.Join(r.Dir, resultsName), r.WriteJSON); err != nil {
		return nil, &gauge.RunError{Err: err}
	}
	return r, nil
}

var (
	runID    = regexp.MustCompile(`^\d{8}-\d{6}-\w+-(.*)$`)
	unsafeID = regexp.MustCompile(`[^\w.-]+`)
)

func (p *Project) newEvaluation(ctx context.Context, opts EvalOptions) (*evaluation, error) {
	level, levelErr := p.threshold(opts.Threshold)
	x, err := p.open(opts)
	if opts.Split == Dev && opts.Reopen != "" {
		err = errors.Join(err, errors.New("dev is never sealed; drop --reopen"))
	}
	if err := errors.Join(checkSplit(opts.Split), levelErr, err); err != nil {
		return nil, err
	}
	e := &evaluation{level: level, id: rundir.NewID() + "-" + unsafeID.ReplaceAllString(x.Extractor, "_") + "-" + string(opts.Split)}
	if e.state, err = p.sealed(ctx); err != nil {
		return nil, err
	}
	items := ofSplit(e.state.Items, opts.Split)
	if len(items) == 0 {
		return nil, fmt.Errorf("the sample has no %s items; grow it with `gauge sample --extend`", opts.Split)
	}
	wanted := seal.NewSet(items)
	entries, edited, corpusErr := p.fetch(e.state.Items, items, x.window)
	e.edited = edited
	if e.labels, e.aLabelID, err = p.loadLabels(wanted.HasID); err != nil || corpusErr != nil {
		var problems syntax.Problems
		problems.Add(errors.Join(corpusErr, err))
		return nil, problems.Err()
	}
	if opts.Split == Dev { // Only a look needs the other items, of which there may be very many.
		e.state.Items, e.state.Seal.Items = nil, nil
	}
	e.work, err = x.prepare(entries)
	return e, err
}

func (e *evaluation) dev(ctx context.Context) (*Results, error) {
	p := e.project
	if !slices.ContainsFunc(e.entries, func(it entry) bool { return current(e.labels, it.ID) != nil }) {
		remedy := "start with `gauge label --split dev`"
		if e.aLabelID != "" {
			remedy = fmt.Sprintf("its ids read like %q and theirs like %q, so mend those, or %s", e.aLabelID, e.entries[0].ID, remedy)
		}
		return nil, fmt.Errorf("%s has no label for any dev item; %s", p.Paths.Labels, remedy)
	}
	if e.opts.Resume {
		for _, dir := range p.runDirs() {
			if name := filepath.Base(dir); runID.FindStringSubmatch(name)[1] == runID.FindStringSubmatch(e.id)[1] {
				e.id = name
				break
			}
		}
	}
	answers, spend, err := e.run(ctx, filepath.Join(p.Paths.OutDir, e.id))
	if err != nil {
		return nil, err
	}
	r, err := e.score(answers, spend, false)
	if err != nil {
		return nil, err
	}
	if len(e.edited) > 0 {
		r.note("The text of %s has changed since sealing, such as %q. The holdout will be refused until it is restored.", words.Count(len(e.edited), "sampled item"), e.edited[0])
	}
	usable := slices.ContainsFunc(answers, func(a answer) bool { return a.problem == "" })
	finished := usable && !slices.ContainsFunc(answers, func(a answer) bool { return a.unrun })
	e.entries, e.labels, e.state = nil, nil, seal.State{} // There may be very many.
	return r, p.withLedger(ctx, func(ledger *seal.Ledger) (err error) {
		if finished && !ledger.State().Frozen[e.Config] {
			err = ledger.Append(seal.Event{Frozen: &e.Frozen})
		}
		r.History = history(ledger.Events)
		return err
	})
}

func (r *Results) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (e *evaluation) newResults() *Results {
	p, mode := e.project, "sync"
	if e.opts.Run.Batch {
		mode = "batch"
	}
	return &Results{
		Version: resultsVersion, Verdict: Verdict{Split: e.opts.Split, Threshold: p.thresholds()[e.level]},
		Config: Config{
			RunID: e.id, Split: e.opts.Split, Round: e.state.Seal.Round, Extractor: e.Extractor, Model: cmp.Or(e.Model, e.Extractor), Effort: e.opts.Effort, Mode: mode,
			ContextWindow: e.window, ConfigHash: e.Config, ConfigHashes: p.configHashes, Kinds: p.kinds, GatedKinds: p.gated, NegativeKind: p.negative,
			Weighted: or(p.gate.Weighted, true), Items: len(e.entries), Provenance: map[string]int{},
		},
	}
}

// score works out the figures and the verdict.
func (e *evaluation) score(answers []answer, spend gauge.Spend, pooled bool) (*Results, error) {
	sc, err := e.project.newScorer(e.state.Seal, e.entries, answers, e.labels, pooled)
	if err != nil {
		return nil, err
	}
	r := e.newResults()
	for level := range sc.thresholds() {
		if e.opts.Split == Dev || level == e.level {
			r.PerThreshold = append(r.PerThreshold, sc.threshold(level))
		}
	}
	decided := r.Decided()
	r.Calibration = sc.calibration(gate.Sum(decided.Strata))
	r.TotalUsage = Usage{InputTokens: spend.InputTokens, OutputTokens: spend.OutputTokens, CostUSD: spend.USD(), Spend: spend}
	open := e.listItems(r, sc)
	r.Verdict.Pass = decided.Gate.Pass
	r.Verdict.Open = !r.Verdict.Pass && open > 0 && sc.limits.Passes(gate.Sum(sc.observe(e.level, true)))
	switch {
	case r.Verdict.Open:
		again := map[Split]string{Dev: "Run again with --resume.", Holdout: "The look stays open: run the same command again."}[e.opts.Split]
		r.Verdict.Advice = fmt.Sprintf("Only %s stand in the way, which a retry could clear. %s", words.Count(open, "unrun or errored item"), again)
	case !r.Verdict.Pass:
		r.Verdict.Advice = advise(r, sc.limits)
	}
	return r, nil
}

// listItems fills in the items and their counts, and returns how many are open.
func (e *evaluation) listItems(r *Results, sc *scorer) (open int) {
	const maxText = 2000
	secrets := secret.FromEnv()
	var latency, timed int64
	var firstProblem string
	unweighted := 0
	r.Items = make([]ItemResult, len(sc.items))
	for i := range sc.items {
		it := &sc.items[i]
		out := ItemResult{ItemID: it.ID, Stratum: it.Stratum, Gold: it.gold, Predicted: it.predicted(e.level), Confidence: it.confidence, Error: it.problem}
		if strings.HasPrefix(it.output, "{") && it.problem == "" {
			out.Prediction = []byte(it.output)
		}
		if it.row != "" && it.Split == Dev {
			row, _ := sc.readItem(parse(it.row)) // It was read once already.
			out.Text = syntax.Clip(secrets.Scrub(row.text), maxText)
		}
		if r.Items[i] = out; it.gold == "" {
			r.Config.ItemsSkipped++
		} else {
			r.Config.Provenance[cmp.Or(e.labels[it.ID].provenance, "unstated")]++
		}
		if it.problem == "" {
			latency, timed = latency+it.latencyMs, timed+1
		} else if it.row != "" {
			r.Config.ItemsErrored++
			firstProblem = cmp.Or(firstProblem, it.ID+": "+it.problem)
		}
		if it.Split == Dev { // Its text takes its place in memory.
			it.row = ""
		}
		open, unweighted = open+seal.Index(it.open), unweighted+seal.Index(it.stratum < 0)
	}
	r.TotalUsage.MeanLatencyMs = latency / max(1, timed)
	if n := r.Config.ItemsErrored; n > 0 {
		r.note("The gate counts %s with no usable prediction at the worst value. The first is %s", words.Count(n, "item"), firstProblem)
	}
	if n := r.Config.ItemsSkipped; n > 0 {
		r.note("The gate counts %s with no label or no corpus row at the worst value.", words.Count(n, "item"))
	}
	if unweighted > 0 {
		r.note("The corpus figures leave out %s that an earlier round drew by prediction.", words.Count(unweighted, "item"))
	}
	if n := r.Config.Provenance[Synthetic]; n > 0 {
		r.note("These figures rest on %s.", words.Count(n, "synthetic label"))
	}
	return open
}
