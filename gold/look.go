package gold

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/gate"
	"github.com/gauge/gauge/internal/rundir"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/words"
)

// holdout takes a look, or goes on with one whose terms are the same.
func (e *evaluation) holdout(ctx context.Context) (*Results, error) {
	if err := e.checkBlind(); err != nil {
		return nil, err
	}
	ledger := seal.Beside(e.project.Paths.Sample)
	unlock, err := ledger.Lock(ctx, "look")
	if err != nil {
		return nil, err
	}
	defer unlock()
	var l *look
	if err := e.project.withLedger(ctx, func(ledger *seal.Ledger) (err error) {
		l, err = e.openLook(ledger)
		return err
	}); err != nil {
		return nil, err
	}
	var r *Results
	if l.lost {
		r, err = e.reprint(l)
	} else {
		r, err = e.finish(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	r.Verdict.Look, r.Verdict.Looks, r.Verdict.Reason = &l.Number, l.looks, l.Reason
	dev, repeats := seal.NewSet(ofSplit(e.state.Items, Dev)), 0
	for _, it := range e.entries {
		repeats += seal.Index(it.row != "" && dev.Has(it.Item))
	}
	if repeats > 0 {
		r.note("The text of %s is on dev too, as this sample came from another tool. `gauge sample --new-round` seals a holdout with none.", words.Count(repeats, "holdout item"))
	}
	if l.looks > 1 {
		r.note("This holdout has been opened %d times. Each look after the first lets its results shape the extractor, so the bounds no longer hold as stated. `gauge sample --new-round` seals a fresh one.", l.looks)
	}
	return r, e.project.withLedger(context.WithoutCancel(ctx), func(ledger *seal.Ledger) (err error) {
		if !l.lost && !r.Verdict.Open && (l.verdict == nil || l.verdict.Settled != l.settled) {
			err = ledger.Append(seal.Event{Verdict: l.verdictOf(r)})
		}
		r.History = history(ledger.Events)
		return err
	})
}

// checkBlind refuses a holdout whose items or labels cannot be trusted.
func (e *evaluation) checkBlind() error {
	var tainted, unlabelled []string
	for _, it := range e.entries {
		if l := current(e.labels, it.ID); l == nil || it.row == "" {
			unlabelled = append(unlabelled, it.ID)
		} else if !l.blind() {
			tainted = append(tainted, it.ID)
		}
	}
	var errs []error
	if len(e.edited) > 0 {
		errs = append(errs, refuse("the text of %s has changed since sealing, such as %q; restore it in %s", words.Count(len(e.edited), "sampled item"), e.edited[0], e.project.Paths.Corpus))
	}
	if len(tainted) > 0 {
		errs = append(errs, refuse("%s may have been shaped by a model: the provenance of %q is %s; label them blind with `gauge label --split holdout`, or vouch for labels that state none with gold.defaultProvenance: hand",
			words.Count(len(tainted), "holdout label"), tainted[0], cmp.Or(e.labels[tainted[0]].provenance, "not stated")))
	}
	if len(unlabelled) > 0 && !e.opts.AllowUnlabeled {
		errs = append(errs, refuse("there is no label or no corpus row for %s, such as %q; finish with `gauge label --split holdout`, or count them at their worst with --allow-unlabeled",
			words.Count(len(unlabelled), "holdout item"), unlabelled[0]))
	}
	if !e.state.Frozen[e.Config] {
		errs = append(errs, e.notFrozen())
	}
	return errors.Join(errs...)
}

func (e *evaluation) terms() seal.Terms {
	p := e.project
	rules, _ := json.Marshal(struct {
		Limits       gate.Limits
		Weighted     bool
		Kinds, Gated []string
		Levels       []string
		Negative     string
	}{p.gate.limits(true, true), or(p.gate.Weighted, true), slices.Sorted(slices.Values(p.kinds)), slices.Sorted(slices.Values(p.gated)), p.levels, p.negative})
	t := seal.Terms{Frozen: e.Frozen, Threshold: p.thresholds()[e.level], Gate: call.Hash(string(rules), p.scoring), Inputs: e.inputs}
	for _, it := range e.entries {
		if l := current(e.labels, it.ID); l != nil {
			t.Labels = call.Hash(t.Labels, it.ID, l.kind, p.substance(l))
		}
	}
	return t
}

// differences names the terms that are not those of an earlier look.
func differences(was, now seal.Terms) (what []string) {
	for _, term := range []struct {
		name    string
		differs bool
	}{
		{"configuration", was.Config != now.Config},
		{"threshold", was.Threshold != now.Threshold},
		{"gate", was.Gate != now.Gate},
		{"set of holdout labels", was.Labels != now.Labels},
		{"set of inputs or recorded predictions", was.Inputs != now.Inputs && was.Config == now.Config},
	} {
		if term.differs {
			what = append(what, term.name)
		}
	}
	return what
}

// look is a look that has been recorded.
type look struct {
	seal.Look
	dir string
	// looks counts those of the round.
	looks   int
	verdict *seal.Verdict
	// answers are those that its journal has, of which settled are final.
	answers []answer
	spend   gauge.Spend
	settled int
	// lost is set if it has a verdict, and its predictions are missing.
	lost bool
	// pooled is set if its predictions are those that the holdout was drawn by.
	pooled bool
}

// openLook returns the look to go on with, and records it if it is a new one.
func (e *evaluation) openLook(ledger *seal.Ledger) (*look, error) {
	state, terms := ledger.State(), e.terms()
	if len(state.Items) != len(e.state.Items) {
		return nil, errors.New("another command changed the seal meanwhile; run this one again")
	}
	load := func(record seal.Look) *look {
		l := &look{Look: record, dir: ledger.LookDir(record.Round, record.Number), looks: max(len(state.Looks), record.Number), verdict: state.Verdicts[record.Number]}
		l.answers, l.spend, _ = e.collect(gauge.ReadRun(l.dir)) // What cannot be read counts as missing.
		l.settled = countSettled(l.answers)
		pool := state.Seal.Pool
		l.pooled = pool != nil && record.Number == 1 && record.Reason == "" && pool.Config == record.Config
		return l
	}
	why := e.whyReopen(state, terms)
	for _, earlier := range slices.Backward(state.Looks) {
		if differences(earlier.Terms, terms) != nil {
			continue
		}
		l := load(earlier)
		l.lost = l.verdict != nil && l.settled < l.verdict.Settled
		if _, err := os.Stat(rundir.Journal(l.dir)); l.verdict != nil || err == nil {
			return l, nil
		}
		why = "the holdout was opened, and the predictions of that unfinished look are missing from " + l.dir + "; restore them"
		break
	}
	l := load(seal.Look{Round: state.Seal.Round, Number: len(state.Looks) + 1, Terms: terms})
	if l.pooled && why == "" && l.settled < len(l.answers) {
		why = "the predictions that this holdout was drawn by are missing from " + l.dir + "; restore them"
	}
	if why != "" {
		if l.Reason, l.pooled = strings.TrimSpace(e.opts.Reopen), false; l.Reason == "" {
			return nil, refuse("%s, or seal a fresh holdout with `gauge sample --new-round`, or take another look on the record with --reopen REASON", why)
		}
	}
	// A missing key must not use up a look.
	if err := e.connect(); err != nil {
		return nil, err
	}
	if !l.pooled {
		l.answers, l.settled = nil, 0
		if err := errors.Join(os.RemoveAll(l.dir), rundir.StartJournal(l.dir)); err != nil {
			return nil, err
		}
	}
	return l, ledger.Append(seal.Event{Look: &l.Look})
}

// whyReopen says why a new look on these terms needs a reason, if it does.
func (e *evaluation) whyReopen(state seal.State, terms seal.Terms) string {
	if n := len(state.Looks); n > 0 {
		return "the holdout has been opened, with another " + strings.Join(differences(state.Looks[n-1].Terms, terms), " and ") + "; go back to that"
	}
	if pool := state.Seal.Pool; pool != nil && (pool.Config != terms.Config || pool.Threshold != terms.Threshold) {
		return strings.TrimSuffix("this holdout was drawn for one configuration of "+pool.Extractor+" at the threshold "+pool.Threshold, " at the threshold ") + "; use that"
	}
	return ""
}

func countSettled(answers []answer) (n int) {
	for _, a := range answers {
		n += seal.Index(!a.open)
	}
	return n
}

// finish gets the answers that the look lacks, and scores it.
func (e *evaluation) finish(ctx context.Context, l *look) (_ *Results, err error) {
	if l.settled < len(e.entries) {
		if l.answers, l.spend, err = e.run(ctx, l.dir); err != nil {
			return nil, err
		}
		l.settled = countSettled(l.answers)
		if !slices.ContainsFunc(l.answers, func(a answer) bool { return a.problem == "" }) && l.verdict == nil {
			// It answered on dev, so the fault is in how it was run. No dice were rolled.
			for i := range l.answers {
				l.answers[i].open = e.entries[i].row != ""
			}
			if err := os.Truncate(rundir.Journal(l.dir), 0); err != nil {
				return nil, &gauge.RunError{Err: err}
			}
		}
	} else if l.verdict != nil {
		e.project.notify("nothing has changed since look %d, so this is its verdict again; no call was made", l.Number)
	}
	return e.score(l.answers, l.spend, l.pooled)
}

// figures is what the ledger keeps of a verdict.
type figures struct {
	Threshold    Threshold     `json:"threshold"`
	Calibration  []Calibration `json:"calibration"`
	Advice       string        `json:"advice,omitzero"`
	ItemsSkipped int           `json:"itemsSkipped"`
	ItemsErrored int           `json:"itemsErrored"`
}

func (l *look) verdictOf(r *Results) *seal.Verdict {
	kept := figures{*r.Decided(), r.Calibration, r.Verdict.Advice, r.Config.ItemsSkipped, r.Config.ItemsErrored}
	kept.Threshold.Fields.Mismatches = nil
	text, _ := json.Marshal(kept, json.Deterministic(true)) // No figure is NaN: an empty one is nil.
	return &seal.Verdict{Round: l.Round, Look: l.Number, Pass: r.Verdict.Pass, Settled: l.settled, Figures: text}
}

func (e *evaluation) reprint(l *look) (*Results, error) {
	var kept figures
	if err := json.Unmarshal(l.verdict.Figures, &kept); err != nil {
		return nil, errors.New("the ledger's record of that verdict is damaged; restore it from git")
	}
	r := e.newResults()
	r.PerThreshold, r.Calibration, r.Verdict.Pass, r.Verdict.Advice = []Threshold{kept.Threshold}, kept.Calibration, l.verdict.Pass, kept.Advice
	r.Config.ItemsSkipped, r.Config.ItemsErrored = kept.ItemsSkipped, kept.ItemsErrored
	r.note("The predictions of look %d are missing from %s, so this is the verdict that the ledger recorded. No call was made.", l.Number, l.dir)
	return r, nil
}
