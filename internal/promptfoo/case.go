package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// evalCase is a test, for one choice of its vars, one prompt and one target.
type evalCase struct {
	name string
	vars *syntax.Value
	// shared are the checks that came from outside the test, and precede its own.
	shared, checks []check
}

// setting is all that gauge sets once for an eval. Cases that share it share a file.
type setting struct {
	promptName, system, prompt string
	target                     *target
	graders
}

// evals translates the suite's cases, and gathers them by setting.
func (im *importer) evals(s suite) (evals []*eval) {
	for _, p := range s.prompts {
		for i := range s.targets {
			for _, t := range s.tests {
				for _, vars := range im.expand(s, &t) {
					c, set := im.evalCase(s, p, &s.targets[i], t, vars)
					at := slices.IndexFunc(evals, func(e *eval) bool { return e.admits(set) })
					if at < 0 {
						at, evals = len(evals), append(evals, &eval{setting: set, repeat: s.repeat})
					}
					e := evals[at]
					e.cases, e.judge, e.embedding = append(e.cases, c), cmp.Or(e.judge, set.judge), cmp.Or(e.embedding, set.embedding)
				}
			}
		}
	}
	for _, e := range evals {
		e.tidy(s.defaults.vars)
	}
	return evals
}

// admits reports whether a case that needs other can run in s.
func (s setting) admits(other setting) bool {
	return s.target == other.target && s.promptName == other.promptName && s.system == other.system && s.prompt == other.prompt &&
		agree(s.judge, other.judge) && agree(s.embedding, other.embedding)
}

// option returns a test's option, or else defaultTest's.
func (s suite) option(t test, name string) *syntax.Value {
	return cmp.Or(t.options.Get(name), s.defaults.options.Get(name))
}

// expand returns the vars of each of t's cases. If it cannot, it blocks t.
func (im *importer) expand(s suite, t *test) []*syntax.Value {
	vars := syntax.Merge(s.defaults.vars, t.vars)
	if isTrue(s.option(*t, "disableVarExpansion")) {
		return []*syntax.Value{vars}
	}
	all, err := im.combinations(vars)
	if err != nil {
		t.blocks = append(slices.Clip(t.blocks), im.lost(t.pos, err))
		return []*syntax.Value{vars}
	}
	return all
}

func (im *importer) evalCase(s suite, p prompt, to *target, t test, vars *syntax.Value) (evalCase, setting) {
	vars, varBlocks := im.settle(vars)
	g := grading{importer: im, vars: vars, target: to, provider: s.option(t, "provider")}
	c := evalCase{name: t.description, shared: slices.Concat(s.blocks, p.blocks, to.blocks, s.defaults.blocks)}
	if !t.unread && !isTrue(s.option(t, "disableDefaultAsserts")) {
		c.shared = append(c.shared, g.checks(s.defaults.assert)...)
	}
	c.checks = slices.Concat(t.blocks, varBlocks, g.checks(t.assert))

	f := filling{importer: im, vars: vars, at: p.pos, quiet: t.unread, checks: slices.Concat(c.shared, c.checks)}
	prefix, suffix := textOf(s.option(t, "prefix")), textOf(s.option(t, "suffix"))
	system, user := f.fill(p.system), f.fill(prefix+p.user+suffix)
	f.needed(to.vars)
	switch {
	case p.chat && (to.takesText || prefix+suffix != ""):
		f.lose(errors.New("promptfoo passes this chat on as JSON text, and gauge as a system text and a prompt; check that the provider reads those"))
	case !p.chat && p.blocks == nil && !to.echoes && structured(user.rendered) != nil:
		f.lose(t.pos.Errorf("the vars make the prompt JSON, which promptfoo sends as data and gauge as text; write it as scenario.system and prompt"))
	case !p.chat && to.readsRoles && roleLine.MatchString(user.rendered):
		f.lose(errors.New("for Anthropic, promptfoo splits this prompt into messages at lines such as \"system:\"; write it as scenario.system and prompt"))
	case !p.chat && to.readsRoles && looseLine.MatchString(strings.TrimSuffix(user.rendered, "\n")):
		im.note("gauge sends Anthropic the prompt as it is written, where promptfoo drops blank lines and trims the others")
	}
	c.vars, c.shared = f.vars, append(c.shared, f.blocks...)
	return c, setting{p.name, system.written, user.written, to, g.graders}
}

var (
	roleLine  = regexp.MustCompile(`(?m)^[ \t]*(system|user|assistant|thinking):`)
	looseLine = regexp.MustCompile(`(?m)^[ \t]|[ \t]$|\n\n`)
)

// filling fits a case's vars to a prompt, which must keep its placeholders as
// all the cases share it.
type filling struct {
	*importer
	vars *syntax.Value
	at   syntax.Pos
	// checks are the case's, and blocks the placeholders to add to them.
	checks, blocks []check
	// quiet is for a case that stands in for others, whose vars are unknown.
	quiet bool
}

func (f *filling) lose(err error) { f.blocks = append(f.blocks, f.lost(f.at, err)) }

func (f *filling) fill(source string) phrase {
	t, err := parseTemplate(source)
	if err != nil {
		f.lose(err)
		return literally(source)
	}
	if strings.TrimSpace(t.String()) == "" && source != "" {
		f.lose(errors.New("the prompt is empty; write it in the eval"))
		return literally(source)
	}
	rendered, err := t.render(f.vars)
	if err != nil {
		f.lose(err)
	}
	f.needed(t.paths)
	if renders(t.String(), f.vars, rendered) {
		return phrase{t.String(), rendered}
	}
	for _, path := range t.paths {
		if v := f.vars.Lookup(path); v.String() != printed(v) {
			f.lose(cmp.Or(v.Pos, f.at).Errorf("promptfoo fills {{%s}} with %q, and gauge with %q; make the var the text that you want", path, syntax.Clip(printed(v), 30), syntax.Clip(v.String(), 30)))
			return phrase{t.String(), rendered}
		}
	}
	f.lose(errors.New("gauge reads a \\ or { before a placeholder in its own way; put a space between them"))
	return literally(source)
}

// needed sets each var that is missing or null to the empty text that promptfoo
// uses, where gauge would refuse to run.
func (f *filling) needed(paths []string) {
	for _, path := range paths {
		v := f.vars.Lookup(path)
		if v == nil && !f.quiet {
			f.note("promptfoo fills a missing var with nothing, so {{" + path + `}} is set to "" where a test lacks it; check that this is no slip`)
		}
		if v == nil || v.Kind == syntax.Null {
			f.vars = syntax.Merge(f.vars, syntax.Strings(path, ""))
			if slices.ContainsFunc(f.checks, func(c check) bool { return c.mayRead(path) }) {
				f.lose(fmt.Errorf(`a test has no %s, which is now "" for the prompt, and its JavaScript could match that; give the var a value`, path))
			}
		}
	}
}

// mayRead reports whether c is code that names a var.
func (c check) mayRead(name string) bool {
	if c.placeholder || !strings.HasSuffix(c.name, "javascript") {
		return false
	}
	names := regexp.QuoteMeta(name)
	return regexp.MustCompile(`vars\W{1,3}` + names + `\b|\b` + names + `\b[^{}]*\}\s*=\s*[\w.]*vars`).MatchString(c.arg.Text)
}
