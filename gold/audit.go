package gold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/rundir"
	"github.com/gauge/gauge/internal/seal"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/stats"
)

// Audit checks a run's judge against a person, who labels a random subset of the
// judged outputs without seeing its verdicts.
type Audit struct {
	// Labeller has the kinds "pass" and "fail".
	*Labeller
	drawn []judged
	// passed and failed count all the judge's verdicts. An error is a fail.
	passed, failed int
}

// auditPlan is fixed when an audit starts: stopping when the figures look good
// would void their intervals.
type auditPlan struct {
	Version int    `json:"version"`
	Size    int    `json:"size"`
	Seed    int64  `json:"seed"`
	Judged  string `json:"judged"`
}

// judged is one verdict of a judge.
type judged struct {
	id     string
	result gauge.Result
	score  gauge.Score
}

func eachJudged(dir string, visit func(judged)) error {
	for r, err := range gauge.ReadRun(dir) {
		if err != nil {
			return err
		}
		for i, s := range r.Assertions {
			if s.Judged != nil {
				visit(judged{fmt.Sprintf("%.12s-%d", r.Digest, i), r, s})
			}
		}
	}
	return nil
}

// OpenAudit starts or resumes the audit of the stored run in dir. The size (by
// default 100) and the seed count only when it starts.
func OpenAudit(dir string, size *int, seed *int64) (*Audit, error) {
	plan, path := auditPlan{Version: 1, Size: or(size, 100), Seed: or(seed, defaultDesign.Seed)}, rundir.AuditPlan(dir)
	data, err := os.ReadFile(path)
	started := !errors.Is(err, fs.ErrNotExist)
	switch {
	case started && (err != nil || json.Unmarshal(data, &plan) != nil || plan.Version != 1):
		return nil, fmt.Errorf("%s is damaged, or from a newer gauge; upgrade gauge, or delete it", path)
	case plan.Size != or(size, plan.Size) || plan.Seed != or(seed, plan.Seed):
		return nil, refuse("this run's audit was fixed at %d outputs with the seed %d, and drawing again would void its intervals; drop --total and --seed", plan.Size, plan.Seed)
	case plan.Size < 1:
		return nil, fmt.Errorf("--total is %d; make it 1 or more", plan.Size)
	}
	a, urn, all := &Audit{}, seal.NewUrn(plan.Size, plan.Seed, "audit", true), ""
	if err := eachJudged(dir, func(j judged) {
		urn.Offer(seal.Item{ID: j.id})
		a.passed, a.failed = a.passed+seal.Index(j.score.Judged.Pass), a.failed+seal.Index(!j.score.Judged.Pass)
		all = call.Hash(all, j.id, j.result.Output)
	}); err != nil {
		return nil, err
	}
	switch {
	case all == "":
		return nil, errors.New("that run has no llm-judge or llm-rate verdict to audit; name one that does")
	case !started:
		plan.Judged = all
		err = disk.ReplaceJSON(path, plan)
	case plan.Judged != all:
		err = fmt.Errorf("the run has changed since its audit began; delete %s to start again", path)
	}
	if err != nil {
		return nil, err
	}
	return a, a.load(dir, urn.Items(""))
}

func (a *Audit) load(dir string, drawn []seal.Item) error {
	path, places := rundir.AuditLabels(dir), map[string]int{}
	a.drawn = make([]judged, len(drawn))
	a.Labeller = &Labeller{
		Title: "Auditing the judge", Kinds: []string{"pass", "fail"}, File: path,
		Guidelines: "Does the output meet the rubric? Judge only what the rubric asks.",
		lock:       func(ctx context.Context) (func(), error) { return seal.LockFile(ctx, path+".lock") },
		show:       func(at int) (string, string, error) { return a.drawn[at].text(), "", nil },
		make: func(at int, kind, provenance string, _ func(string, string) string) (*gauge.Value, error) {
			return syntax.Strings("id", a.drawn[at].id, "kind", kind, "provenance", provenance), nil
		},
		file: labelFile{path: path, notify: func(string, ...any) {}, same: func(x, y *label) bool { return x.kind == y.kind }, read: func(row *gauge.Value) (label, error) {
			l := label{id: textAt(row, "id"), kind: textAt(row, "kind"), provenance: textAt(row, "provenance")}
			if l.kind != "pass" && l.kind != "fail" {
				return l, fmt.Errorf("the kind is %q; make it pass or fail", l.kind)
			}
			return l, nil
		}},
	}
	for i, it := range drawn {
		places[it.ID], a.ids = i, append(a.ids, it.ID)
	}
	return errors.Join(a.refresh(), eachJudged(dir, func(j judged) {
		if at, ok := places[j.id]; ok {
			a.drawn[at] = j
		}
	}))
}

// text is what the judge was shown, and nothing of what it said.
func (j judged) text() string {
	prompt, output := j.result.Graded(j.score)
	return strings.TrimSpace(fmt.Sprintf("RUBRIC\n%s\n\nPROMPT\n%s\n\nOUTPUT\n%s", j.score.Judged.Rubric, strings.TrimSpace(j.result.System+"\n"+prompt), output))
}

// AuditResult is how a judge compares with a person.
type AuditResult struct {
	// Of the Judged outputs, so many were Drawn, and of those Labelled.
	Judged      int             `json:"judged"`
	Drawn       int             `json:"drawn"`
	Labelled    int             `json:"labelled"`
	Counts      stats.Agreement `json:"counts"`
	Agreement   stats.Rate      `json:"agreement"`
	Kappa       stats.Rate      `json:"kappa"`
	Sensitivity stats.Rate      `json:"sensitivity"`
	Specificity stats.Rate      `json:"specificity"`
	// Corrected is the share of all the judged outputs that the person would pass.
	JudgeRate     float64        `json:"judgePassRate"`
	Corrected     stats.Rate     `json:"correctedPassRate"`
	Disagreements []Disagreement `json:"disagreements"`
}

// Disagreement is an output on which the two differ.
type Disagreement struct {
	Case      string `json:"case"`
	Rubric    string `json:"rubric"`
	Output    string `json:"output"`
	JudgePass bool   `json:"judgePass"`
	Reason    string `json:"reason"`
}

// Result compares the labels so far with the judge's verdicts.
func (a *Audit) Result() (*AuditResult, error) {
	if err := a.refresh(); err != nil {
		return nil, err
	}
	r := &AuditResult{Judged: a.passed + a.failed, Drawn: len(a.drawn), JudgeRate: float64(a.passed) / float64(a.passed+a.failed)}
	// An output that was skipped may be a hard one, so it could go either way.
	var worst, best stats.Agreement
	for _, j := range a.drawn {
		l, judge := current(a.labels, j.id), j.score.Judged.Pass
		worst.Add(judge, l != nil && l.kind == "pass")
		if best.Add(judge, l == nil || l.kind == "pass"); l == nil {
			continue
		}
		r.Labelled++
		if r.Counts.Add(judge, l.kind == "pass"); judge != (l.kind == "pass") {
			_, output := j.result.Graded(j.score)
			r.Disagreements = append(r.Disagreements, Disagreement{j.result.ID.Title(), j.score.Judged.Rubric, output, judge, cmp.Or(j.score.Error, j.score.Message)})
		}
	}
	c := r.Counts
	r.Agreement, r.Kappa, r.Sensitivity, r.Specificity, r.Corrected = c.Rate(), c.Kappa(), c.Sensitivity(), c.Specificity(), c.Corrected(a.passed, a.failed)
	r.Corrected.Lower, r.Corrected.Upper = worst.Corrected(a.passed, a.failed).Lower, best.Corrected(a.passed, a.failed).Upper
	r.Corrected.Value = min(max(r.Corrected.Value, r.Corrected.Lower), r.Corrected.Upper)
	return r, nil
}
