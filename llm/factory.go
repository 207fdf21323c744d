package llm

// Factory makes a provider from what an eval file says about it. It runs
// before any call, so it should check its options and keys and connect to
// nothing.
type Factory func(Config) (Provider, error)

// Config is a provider as the user wrote it.
type Config struct {
	// Model follows the first slash of "vendor/model", or is the object form's
	// `model`.
	Model string
	// Options holds the object form's other keys. If a factory does not decode
	// them, gauge refuses any that are given.
	Options Options
}

// Options are the keys of a provider's object form.
type Options interface {
	// Decode fills a struct, whose keys are its fields' json tags. An unknown
	// key is an error that names its line, and so is a missing key whose field
	// has the tag `required:""`.
	Decode(into any) error
}

// Class says how gauge paces, caches and prices a provider's calls.
type Class int

const (
	// Hosted is a vendor's API. Its concurrency grows while throughput does.
	Hosted Class = iota
	// Local is a model server that works through few requests at a time.
	Local
	// Program is the user's own code. gauge cannot see it change, so it is
	// cached only when it declares its inputs.
	Program
	// Offline answers in this process, for free.
	Offline
)

// Traits are what gauge knows about a provider besides its answers.
type Traits struct {
	Class Class
	// Endpoint is where calls go. It joins the cache key.
	Endpoint string
	// Vendor names the rows of the price table that apply.
	Vendor string
	// ReportsCalls says that its replies list the tools that it called of its own.
	ReportsCalls bool
	// Secrets are scrubbed from everything that gauge writes or shows.
	Secrets []string
}

// Describer is a Provider with Traits other than the zero value.
type Describer interface {
	Traits() Traits
}
