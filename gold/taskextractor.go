package gold

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/disk"
	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/internal/taskfile"
	"github.com/gauge/gauge/llm"
)

func (f *taskFile) template(v *gauge.Value) (*syntax.Template, error) {
	if err := v.DecodeAs("a template", new(string)); err != nil {
		return nil, err
	}
	t, err := syntax.ParseTemplate(v)
	if err != nil {
		return nil, err
	}
	for _, ref := range t.Refs() {
		f.used = append(f.used, ref.Name)
		if disk.SameFile(f.Paths.Corpus, f.Paths.Labels) && (ref.Name == f.Gold.Kind || slices.Contains(f.fieldNames(), ref.Name)) {
			return nil, ref.Pos.Errorf("%q is the gold label, which neither an extractor nor a labeller may see; remove it", ref.Name)
		}
	}
	return t, nil
}

// vars are an item's fields, with `text`, `context` and `item`.
func (f *taskFile) vars(in Input[record]) record {
	lines := make([]string, len(in.Context))
	for i, row := range in.Context {
		lines[i] = textAt(row, f.Item.Text)
	}
	given := syntax.Strings("text", textAt(in.Target, f.Item.Text), "context", strings.Join(lines, "\n"))
	if f.Context == nil && in.Target.Get("context") != nil {
		given = given.Without("context")
	}
	given.Keys, given.Items = append(given.Keys, "item"), append(given.Items, in.Target)
	return syntax.Merge(in.Target, given)
}

func (f *taskFile) extractor(spec taskfile.Extractor) (out Extractor[record, record], _ error) {
	if (spec.Provider == nil) == (spec.Predictions == "") {
		return out, spec.Pos.Errorf("an extractor has a `provider` or `predictions`; give it one of them")
	}
	if spec.Predictions != "" {
		if disk.SameFile(f.path(spec.Predictions), f.Paths.Labels) {
			if strings.EqualFold(f.Prediction.Kind, f.Gold.Kind) {
				return out, spec.Pos.Errorf("the predictions are the labels' own %q, so they would all be right; name their column under prediction.kind", f.Gold.Kind)
			} else if len(f.CompareFields) > 0 {
				return out, spec.Pos.Errorf("the predictions are in the labels' file, so %q would be compared with itself; give them a file of their own", f.CompareFields[0].Key)
			}
		}
		out.erased = extractor{recorded: f.path(spec.Predictions), identity: func() (string, error) { return filepath.ToSlash(spec.Predictions) + spec.Version, nil }}
		return out, nil
	}
	spec.Provider.Dir, spec.Provider.Inputs, spec.Provider.Version = f.dir, append(spec.Provider.Inputs, spec.Inputs...), cmp.Or(spec.Provider.Version, spec.Version)
	promptText, systemText := cmp.Or(spec.Prompt, &gauge.Value{Text: "{{text}}", Pos: spec.Pos}), cmp.Or(spec.Scenario.System, &gauge.Value{})
	prompt, promptErr := f.template(promptText)
	system, systemErr := f.template(systemText)
	shape := f.derivedSchema()
	var own *schema.Schema
	var err error
	if spec.Schema != nil && len(spec.Schema.Keys) > 0 {
		if own, err = schema.Compile(spec.Schema); err == nil {
			shape = own.JSON
		}
	}
	params, _ := json.Marshal(spec.Params) // Decoded numbers are finite.
	out.erased = extractor{
		provider: spec.Provider, schema: own,
		identity: func() (string, error) {
			return call.Hash(promptText.Text, systemText.Text, string(shape), string(params)), nil
		},
		request: func(in Input[record]) (llm.Request, error) {
			vars := f.vars(in)
			systemText, systemErr := system.Render(vars, nil)
			promptText, err := prompt.Render(vars, nil)
			r := llm.Ask(systemText, promptText)
			if r.Params, r.Schema = spec.Params, shape; spec.Provider.Type == "exec" || spec.Provider.Type == "http" {
				r.Vars = vars.AppendJSON(nil)
			}
			return r, errors.Join(systemErr, err)
		},
	}
	return out, errors.Join(promptErr, systemErr, err)
}

// derivedSchema asks for the kind, the confidence and each field. It is flat,
// closed and all required, which every vendor accepts.
func (f *taskFile) derivedSchema() []byte {
	quote := func(list ...string) string {
		text, _ := json.Marshal(list) // Decoded text is valid.
		return string(text)
	}
	var names, properties []string
	add := func(name, shape string) {
		key := quote(name)
		names, properties = append(names, name), append(properties, key[1:len(key)-1]+":"+shape)
	}
	add(f.Prediction.Kind, `{"type":"string","enum":`+quote(f.Kinds...)+`}`)
	if len(f.ConfidenceLevels) > 0 {
		add(f.Prediction.Confidence, `{"type":"string","enum":`+quote(f.ConfidenceLevels...)+`}`)
	}
	for _, name := range f.CompareFields.Keys() {
		add(name, `{"type":["string","null"]}`)
	}
	return []byte(`{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":` + quote(names...) + `,"additionalProperties":false}`)
}
