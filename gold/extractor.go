package gold

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/invopop/jsonschema"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/call"
	"github.com/gauge/gauge/internal/schema"
	"github.com/gauge/gauge/internal/syntax"
	"github.com/gauge/gauge/llm"
)

// Extractor predicts a Pred for an Item. [Func], [Prompted] and [Recorded] make one.
type Extractor[Item, Pred any] struct{ erased extractor }

// extractor is an Extractor without its types. It has one of provider, program
// and recorded.
type extractor struct {
	provider *gauge.ProviderSpec
	program  func(Setup) llm.Provider
	recorded string

	request func(Input[*gauge.Value]) (llm.Request, error)
	// schema, if set, is one that each reply must fit.
	schema *schema.Schema
	// identity returns a text that changes whenever the extractor's own part does.
	identity func() (string, error)
}

// Setup is what a run asks of an extractor.
type Setup struct {
	Model, Effort string
	ContextWindow int
}

// Func makes an Extractor of Go code. It gets the engine's concurrency, timeout,
// cache and resume, and its retries if it returns an *llm.Error that asks for them.
//
// Change version whenever the code does. With none, the extractor is known by
// its executable's hash, so any rebuild is a new configuration.
func Func[I, P any](version string, extract func(context.Context, Setup, Input[I]) (P, llm.Usage, error)) Extractor[I, P] {
	return Extractor[I, P]{extractor{
		identity: func() (string, error) { return codeIdentity(version) },
		request: func(in Input[*gauge.Value]) (llm.Request, error) {
			text, err := json.Marshal(in)
			return llm.Ask("", string(text)), err
		},
		program: func(setup Setup) llm.Provider {
			return llm.Func(func(ctx context.Context, r llm.Request) (llm.Response, error) {
				var in Input[I]
				if err := json.Unmarshal([]byte(r.Prompt()), &in); err != nil {
					return llm.Response{}, err
				}
				pred, usage, err := extract(ctx, setup, in)
				text, marshalErr := json.Marshal(pred)
				return llm.Response{Output: string(text), Usage: usage}, errors.Join(err, marshalErr)
			})
		},
	}}
}

// Prompt is a model, and what to ask it.
type Prompt[Item any] struct {
	// Provider is such as "anthropic/claude-opus-4-8".
	Provider string
	System   string
	Render   func(Input[Item]) string
	Params   llm.Params
	// Version is as for [Func], and stands for Render.
	Version string
}

// Prompted makes an Extractor that asks a model for a Pred as structured output.
// The schema comes from Pred's json tags, and from jsonschema tags such as
// `jsonschema:"enum=bug,enum=note"`. It works in batch mode too.
func Prompted[I, P any](prompt Prompt[I]) Extractor[I, P] {
	provider, err := gauge.ParseProvider("Prompt.Provider", prompt.Provider)
	shape := schemaOf[P]()
	if prompt.Render == nil {
		err = errors.New("the Prompt has no Render; set it")
	}
	return Extractor[I, P]{extractor{
		provider: provider,
		identity: func() (string, error) {
			code, codeErr := codeIdentity(prompt.Version)
			params, _ := json.Marshal(prompt.Params) // A NaN fails later, when it is sent.
			return call.Hash(code, prompt.System, string(shape), string(params)), errors.Join(err, codeErr)
		},
		request: func(in Input[*gauge.Value]) (llm.Request, error) {
			typed, err := decodeInput[I](in)
			if err != nil {
				return llm.Request{}, err
			}
			r := llm.Ask(prompt.System, prompt.Render(typed))
			r.Params, r.Schema = prompt.Params, shape
			return r, nil
		},
	}}
}

// Recorded makes an Extractor of a file of predictions, each with its item's "id".
func Recorded[I, P any](path string) Extractor[I, P] {
	return Extractor[I, P]{extractor{recorded: path, identity: func() (string, error) { return "recorded", nil }}}
}

func schemaOf[P any]() []byte {
	reflected := (&jsonschema.Reflector{Anonymous: true, DoNotReference: true}).Reflect(new(P))
	reflected.Version = ""
	text, _ := json.Marshal(reflected) // It holds only what its package made.
	return text
}

// SchemaHash is a digest of the schema that [Prompted] sends for a Pred. It is
// part of that extractor's configuration already; put it in ConfigHashes to see
// it in each run.
func SchemaHash[P any]() string { return call.Hash(string(schemaOf[P]())) }

func decodeInput[I any](in Input[*gauge.Value]) (out Input[I], err error) {
	out.Target, err = decode[I](in.Target)
	for _, row := range in.Context {
		typed, rowErr := decode[I](row)
		out.Context, err = append(out.Context, typed), errors.Join(err, rowErr)
	}
	return out, err
}

func codeIdentity(version string) (string, error) {
	if version != "" {
		return version, nil
	}
	return executableHash()
}

var executableHash = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot find this program to hash it: %w; give the extractor a version", err)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", syntax.OpenError(path, err)
	}
	defer f.Close()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return fmt.Sprintf("%x", h.Sum(nil)), err
})
