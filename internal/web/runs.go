package web

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/gold"
	"github.com/gauge/gauge/internal/report"
	"github.com/gauge/gauge/internal/rundir"
)

const pageSize = 100

// find returns the folder with the given name. A request never names a path.
func find(dirs []string, name string) (string, error) {
	if at := slices.IndexFunc(dirs, func(dir string) bool { return filepath.Base(dir) == name }); at >= 0 {
		return dirs[at], nil
	}
	return "", fmt.Errorf("there is no run %q; it may have been pruned", name)
}

func (s *Server) runDir(name string) (string, error) {
	dirs, err := s.Store.Runs()
	if err != nil {
		return "", err
	}
	return find(dirs, name)
}

func (s *Server) listRuns(*http.Request) (heads []jsontext.Value, _ error) {
	dirs, err := s.Store.Runs()
	for _, dir := range dirs {
		if head, err := report.Summary(dir); err == nil { // A damaged run must not hide the others.
			heads = append(heads, head)
		}
	}
	return heads, err
}

// runCache keeps the runs that have been folded, until their files change.
type runCache struct {
	mu    sync.Mutex
	known map[string]*folded
}

// folded is a run, with the first page of its cases.
type folded struct {
	*gauge.Report
	stamp string
	first picker
}

func (s *Server) open(name string) (*folded, error) {
	const maxKept = 4
	dir, err := s.runDir(name)
	if err != nil {
		return nil, err
	}
	f := &folded{first: picker{limit: pageSize, rank: report.Urgency}}
	for _, path := range []string{rundir.Journal(dir), dir} {
		if info, err := os.Stat(path); err == nil {
			f.stamp += fmt.Sprint(info.Size(), info.ModTime())
		}
	}
	s.runs.mu.Lock()
	defer s.runs.mu.Unlock()
	if known := s.runs.known[dir]; known != nil && known.stamp == f.stamp {
		return known, nil
	}
	if f.Report, err = gauge.OpenReport(dir, func(_ *gauge.Report, c *gauge.Case) { f.first.add(c) }); err != nil {
		return nil, err
	}
	if s.runs.known == nil || len(s.runs.known) == maxKept {
		s.runs.known = map[string]*folded{}
	}
	s.runs.known[dir] = f
	return f, nil
}

func (s *Server) runHead(r *http.Request) (head report.PageHead, _ error) {
	f, err := s.open(r.PathValue("run"))
	if err != nil {
		return head, err
	}
	return report.NewPageHead(f.Report), nil
}

// picker keeps the first cases of each urgency, and counts them all.
type picker struct {
	limit  int
	rank   func(*gauge.Case) int
	groups [5][]gauge.Case
	// problems counts those of the total that failed or errored.
	total, problems int
}

func isProblem(c *gauge.Case) bool { return c.Status == gauge.Failed || c.Status == gauge.Errored }

func (p *picker) add(c *gauge.Case) {
	if p.total++; isProblem(c) {
		p.problems++
	}
	if group := &p.groups[p.rank(c)]; len(*group) < p.limit {
		*group = append(*group, *c)
	}
}

type casePage struct {
	Total int               `json:"total"`
	Items []report.PageCase `json:"items"`
}

func newCasePage(r *gauge.Report, cases []gauge.Case, offset, total int) casePage {
	page := casePage{Total: total}
	for i := offset; i < min(len(cases), offset+pageSize); i++ {
		page.Items = append(page.Items, report.NewPageCase(r, &cases[i]))
	}
	return page
}

// matcher returns the test of a query's filters.
func matcher(r *gauge.Report, q url.Values) func(*gauge.Case) bool {
	kind, search, file, provider, slice := q.Get("kind"), strings.ToLower(q.Get("search")), q.Get("file"), q.Get("provider"), q.Get("sliceVar")
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), search) }
	return func(c *gauge.Case) bool {
		isKind := kind == "all" || kind == string(c.Status) || kind == string(c.Change) || kind == "problems" && isProblem(c) || kind == "worse" && c.Worse != "" ||
			kind == "differs" && c.Baseline != nil && (c.Change != "" || c.Baseline.Output != c.Output)
		return isKind && cmp.Or(file, c.ID.Source) == c.ID.Source && (provider == "" || provider == r.Evals[c.Eval].Provider) &&
			(slice == "" || c.SliceOf(slice) == q.Get("sliceValue")) &&
			(search == "" || has(c.ID.Title()) || has(c.Prompt) || has(c.Output) || has(c.Error) || slices.ContainsFunc(c.Assertions, func(s gauge.Score) bool { return has(s.Label) || has(s.Message) }))
	}
}

// query reads the cases through, and returns the page that the request asks for.
func query(r *http.Request, run *gauge.Report, cases iter.Seq2[gauge.Case, error], rank func(*gauge.Case) int) (casePage, error) {
	offset, _ := strconv.Atoi(r.FormValue("offset")) // Anything else is the first page.
	offset = max(0, offset)
	picked, matches := picker{limit: offset + pageSize, rank: rank}, matcher(run, r.Form)
	for c, err := range cases {
		if err = cmp.Or(err, r.Context().Err()); err != nil {
			return casePage{}, err
		}
		if matches(&c) {
			picked.add(&c)
		}
	}
	return newCasePage(run, slices.Concat(picked.groups[:]...), offset, picked.total), nil
}

func (s *Server) runCases(r *http.Request) (casePage, error) {
	f, err := s.open(r.PathValue("run"))
	if err != nil {
		return casePage{}, err
	}
	// The page that a run opens on was kept when it was folded.
	kind, cases := r.FormValue("kind"), slices.Concat(f.first.groups[:]...)
	switch plain := r.FormValue("search")+r.FormValue("file")+r.FormValue("provider")+r.FormValue("sliceVar")+strings.Trim(r.FormValue("offset"), "0") == ""; {
	case plain && kind == "all":
		return newCasePage(f.Report, cases, 0, f.first.total), nil
	case plain && kind == "problems" && !f.Info.Update:
		return newCasePage(f.Report, slices.DeleteFunc(cases, func(c gauge.Case) bool { return !isProblem(&c) }), 0, f.first.problems), nil
	}
	return query(r, f.Report, f.Cases(), report.Urgency)
}

type comparisonPage struct {
	Head report.ComparisonHead `json:"head"`
	casePage
}

func (s *Server) compare(r *http.Request) (page comparisonPage, _ error) {
	first, firstErr := s.open(r.FormValue("first"))
	second, err := s.open(r.FormValue("second"))
	if err := errors.Join(firstErr, err); err != nil {
		return page, err
	}
	c, err := gauge.Compare(gauge.Side{Report: first.Report, Provider: r.FormValue("firstProvider")}, gauge.Side{Report: second.Report, Provider: r.FormValue("secondProvider")})
	if err != nil {
		return page, err
	}
	defer c.Close()
	page.Head = report.NewComparisonHead(c)
	page.casePage, err = query(r, second.Report, c.Cases(), byChange)
	return page, err
}

// byChange puts what broke first, then what was fixed, then the rest.
func byChange(c *gauge.Case) int {
	switch {
	case c.Worse != "":
		return 0
	case c.Change == gauge.Fixed:
		return 1
	}
	return 2
}

type gateRow struct {
	Config  gold.Config  `json:"config"`
	Verdict gold.Verdict `json:"verdict"`
	Corpus  gold.Corpus  `json:"corpus"`
}

func (s *Server) listGates(*http.Request) (rows []gateRow, _ error) {
	const maxListed = 50
	if s.Project == nil {
		return nil, nil
	}
	dirs := s.Project.Runs()
	for _, dir := range dirs[:min(len(dirs), maxListed)] {
		if r, err := gold.ReadResults(dir); err == nil { // A damaged run must not hide the others.
			rows = append(rows, gateRow{r.Config, r.Verdict, r.Decided().Corpus})
		}
	}
	return rows, nil
}

func (s *Server) gate(r *http.Request) (*gold.Results, error) {
	if s.Project == nil {
		return nil, gold.ErrNoTask
	}
	dir, err := find(s.Project.Runs(), r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	results, err := gold.ReadResults(dir)
	if err != nil {
		return nil, err
	}
	return report.PageResults(results), nil
}
