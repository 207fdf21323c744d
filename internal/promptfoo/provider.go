package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// provider is one of promptfoo's, translated.
type provider struct {
	kind, model, label string
	// options are the keys that are particular to kind.
	options, params *syntax.Value
	needs
}

// needs are what a provider asks of the eval that it is in.
type needs struct {
	schema, tools *syntax.Value
	// vars are those that its request is made of.
	vars   []string
	blocks []check
	// takesText is set where promptfoo passes a chat on as its JSON.
	takesText, echoes bool
	// parsesOutput is set where promptfoo gives JavaScript the output as data, and
	// mayParseOutput where that depends on the reply.
	parsesOutput, mayParseOutput bool
}

func (n needs) same(other needs) bool {
	key := func(n needs) string {
		asks := mapping(field{"schema", n.schema}, field{"tools", n.tools}, field{"assert", assertList(n.blocks)})
		return fmt.Sprint(asks, n.vars, n.takesText, n.echoes, n.parsesOutput, n.mayParseOutput)
	}
	return key(n) == key(other)
}

// target is the providers that can share an eval.
type target struct {
	providers []*syntax.Value
	// readsRoles is set if promptfoo reads a text as a chat for one of them.
	readsRoles bool
	needs
}

// name returns what gauge calls the provider when it has no label.
func (p provider) name() string { return strings.TrimSuffix(p.kind+"/"+p.model, "/") }

func (p provider) value() *syntax.Value {
	v := syntax.Merge(mapping(field{"type", text(p.kind)}, field{"model", filled(text(p.model))}, field{"label", filled(text(p.label))}), p.options)
	if v = syntax.Merge(v, mapping(field{"params", filled(p.params)})); len(v.Without("type", "model").Keys) == 0 {
		return text(p.name())
	}
	return v
}

// targets returns at least one target, given at least one entry.
func (im *importer) targets(entries []*syntax.Value) (targets []target) {
	taken := uniqueNames{}
	for _, entry := range im.providerEntries(entries) {
		p, err := im.provider(entry)
		if err != nil {
			im.report(syntax.Split(entry.Pos.Wrap(err))[0])
			// It fails every call, so that the suite cannot pass without it.
			p = provider{kind: "exec", label: "TODO " + entry.Pos.String(), options: syntax.Strings("command", "echo this provider was not imported >&2 && exit 1")}
		}
		if label := taken.claim(cmp.Or(p.label, p.name()), "%s (%d)"); label != p.name() {
			p.label = label
		}
		at := slices.IndexFunc(targets, func(t target) bool { return t.same(p.needs) })
		if at < 0 {
			at, targets = len(targets), append(targets, target{needs: p.needs})
		}
		targets[at].providers = append(targets[at].providers, p.value())
		targets[at].readsRoles = targets[at].readsRoles || p.kind == "anthropic"
	}
	return targets
}

// providerEntries replaces each file of providers by those in it. One that cannot
// be read stays, for provider to report.
func (im *importer) providerEntries(entries []*syntax.Value) (all []*syntax.Value) {
	for _, entry := range entries {
		if listed, err := im.resolve(entry); err == nil && listed.Kind == syntax.List && len(listed.Items) > 0 {
			all = append(all, listed.Items...)
		} else {
			all = append(all, entry)
		}
	}
	return all
}

var providerKeys = []string{"id", "label", "config", "delay"}

func (im *importer) provider(entry *syntax.Value) (p provider, err error) {
	if isData(textOf(entry)) {
		if entry, err = im.resolve(entry); err != nil {
			return p, err
		}
	}
	id := cmp.Or(textOf(entry), textOf(entry.Get("id")))
	if id == "" && len(entry.Keys) == 1 { // The id is the key of the rest.
		id, entry = entry.Keys[0], entry.Items[0]
	}
	config, err := im.resolve(entry.Get("config"))
	if err != nil {
		return p, err
	}
	config = syntax.Merge(config)
	switch vendor, rest, _ := strings.Cut(id, ":"); {
	case id == "echo":
		p = provider{kind: "echo", needs: needs{takesText: true, echoes: true}}
	case vendor == "exec":
		p, err = im.execProvider(id, rest, config)
	case vendor == "http" || vendor == "https":
		p, err = im.httpProvider(id, config)
	case isCode(id) || vendor == "python" || vendor == "file":
		err = fmt.Errorf("the provider %s is code for promptfoo to call; wrap it in a command, and use {type: exec, command}", id)
	case id == "":
		err = errors.New("this provider has no id; give it one, and import again")
	default:
		p, err = im.vendorProvider(vendor, rest, config)
	}
	p.label = strings.TrimSpace(textOf(entry.Get("label")))
	p.blocks = append(p.blocks, im.unknownKeys(entry, providerKeys)...)
	return p, err
}
