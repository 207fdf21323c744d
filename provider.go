package gauge

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/price"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// ProviderSpec is a provider as written: "vendor/model", or an object.
type ProviderSpec struct {
	Type  string `required:""`
	Model string
	// Label names it in reports. The default is "type/model".
	Label  string
	Params llm.Params
	// Inputs are globs of the files that a program's answers depend on. Like
	// Version, they let gauge see it change, and so cache it.
	Inputs  []string
	Version string
	// Options are the keys that are particular to Type.
	Options *Value `json:"-"`
	// Dir is where Inputs start from. The default is the working folder.
	Dir string `json:"-"`
	Pos Pos
}

var providerKeys = []string{"type", "model", "label", "params", "inputs", "version"}

// ParseProvider reads a provider from a flag or a variable, which origin names.
// text is the short form, or the object form on one line of YAML.
func ParseProvider(origin, text string) (*ProviderSpec, error) {
	v := &Value{Text: text, Pos: Pos{File: origin}}
	if strings.HasPrefix(text, "{") {
		var err error
		if v, err = syntax.ParseYAML(v.Pos, text); err != nil {
			return nil, err
		}
	}
	p := &ProviderSpec{}
	return p, v.Decode(p)
}

// DecodeValue reads either form.
func (p *ProviderSpec) DecodeValue(v *Value) error {
	switch v.Kind {
	case syntax.String:
		p.Type, p.Model, _ = strings.Cut(strings.TrimSpace(v.Text), "/")
		p.Pos = v.Pos
		return nil
	case syntax.Map:
		type plain ProviderSpec
		p.Options = v.Without(providerKeys...)
		return v.Without(p.Options.Keys...).Decode((*plain)(p))
	default:
		return errors.New("this is not a provider; write vendor/model, or { type: …, … }")
	}
}

// Name returns the provider's label.
func (p *ProviderSpec) Name() string {
	return cmp.Or(p.Label, strings.TrimSuffix(p.Type+"/"+p.Model, "/"))
}

// Providers are an eval's `provider`: one, or a list.
type Providers []*ProviderSpec

// DecodeValue reads one provider, or a list of them.
func (p *Providers) DecodeValue(v *Value) error {
	if v.Kind != syntax.List {
		v = &Value{Kind: syntax.List, Items: []*Value{v}}
	}
	return v.Decode((*[]*ProviderSpec)(p))
}

// options records whether a factory has read the keys that are its own.
type options struct {
	value *Value
	read  bool
}

func (o *options) Decode(into any) error {
	o.read = true
	return o.value.DecodeBeside(into, providerKeys)
}

// Open makes a provider ready to be called. prices, by model or label, win over
// the built-in table. A missing key is an error that wraps *llm.MissingEnvError.
func (r *Registry) Open(p *ProviderSpec, prices map[string]Price) (*Model, error) {
	factory, err := r.provider(p.Type)
	if err != nil {
		return nil, p.Pos.Wrap(err)
	}
	own := &options{value: cmp.Or(p.Options, &Value{Kind: syntax.Map, Pos: p.Pos})}
	provider, err := factory(llm.Config{Model: p.Model, Options: own})
	var problems syntax.Problems
	problems.Add(p.Pos.Wrap(err))
	if !own.read {
		problems.Add(own.Decode(&struct{}{}))
	}
	inputs, err := p.hashInputs()
	problems.Add(p.Pos.Wrap(err))
	if err := problems.Err(); err != nil {
		return nil, err
	}
	m := &Model{Label: p.Name(), Provider: provider, Params: p.Params, Pinned: inputs != "" || p.Version != ""}
	if described, ok := provider.(llm.Describer); ok {
		m.Traits = described.Traits()
	}
	m.Fingerprint = call.Hash(p.Type, p.Model, m.Traits.Endpoint, own.value.Sorted().String(), inputs, p.Version)
	if listed, ok := price.Lookup(m.Traits.Vendor, p.Model); ok {
		m.Price = &listed
	}
	for _, name := range []string{p.Model, p.Type + "/" + p.Model, m.Label} {
		if given, ok := prices[name]; ok {
			m.Price = &given
		}
	}
	return m, nil
}

// Digest returns a hash of the provider as written, and of its Inputs' contents.
// It needs no key, and does not depend on the environment.
func (p *ProviderSpec) Digest() (string, error) {
	inputs, err := p.hashInputs()
	params, _ := json.Marshal(p.Params) // Decoded numbers are finite.
	return call.Hash(p.Type, p.Model, cmp.Or(p.Options, syntax.Strings()).Sorted().String(), string(params), inputs, p.Version), p.Pos.Wrap(err)
}
