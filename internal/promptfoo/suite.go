package promptfoo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gauge/gauge/internal/syntax"
)

// suite is a config with its files read.
type suite struct {
	prompts  []prompt
	targets  []target
	defaults test
	tests    []test
	// table is the file that every test came from, if that is one table.
	table  string
	repeat *syntax.Value
	// blocks are placeholders for every case.
	blocks []check
}

// configKeys are translated, or else decide no verdict.
var configKeys = strings.Fields(`prompts providers targets tests defaultTest scenarios redteam env evaluateOptions commandLineOptions
	description tags metadata outputPath sharing writeLatestResults derivedMetrics tracing $schema
	assertionTemplates definitions`)

func (im *importer) suite(config *syntax.Value) suite {
	config = dereference(config, config, 0)
	s := suite{
		prompts: im.prompts(config.Get("prompts")),
		targets: im.targets(slices.Concat(items(config.Get("providers")), items(config.Get("targets")))),
		tests:   im.tests(config.Get("tests"), 0),
		blocks:  im.unknownKeys(withoutAnchors(config), configKeys),
	}
	if defaults, err := im.resolve(filled(config.Get("defaultTest"))); err != nil {
		s.blocks = append(s.blocks, im.lost(config.Pos, err))
	} else if defaults != nil {
		s.defaults = im.test(defaults)
	}
	for _, key := range []string{"scenarios", "redteam"} {
		if v := filled(config.Get(key)); v != nil {
			s.tests = append(s.tests, im.lostTest(v.Pos, v.Pos.Errorf("the tests that %s generates are not imported; list them under tests, and import again", key)))
		}
	}
	if len(s.tests) == 0 {
		s.tests = []test{{pos: config.Pos}}
	}
	if sources := items(config.Get("tests")); len(sources) == 1 && extension(sources[0].Text) == ".csv" {
		s.table = im.locate(sources[0].Text)
	}
	s.repeat = im.runOptions(config)
	return s
}

// withoutAnchors drops the keys that are customary homes of YAML anchors.
func withoutAnchors(config *syntax.Value) *syntax.Value {
	return config.Without(slices.DeleteFunc(slices.Clone(config.Keys), func(key string) bool {
		return !strings.HasPrefix(key, "x-") && !strings.HasPrefix(key, "_") && !strings.HasPrefix(key, ".")
	})...)
}

var count = regexp.MustCompile(`^[1-9]\d{0,3}$`)

// runOptions returns the number of repeats, if one is set, and reports the other
// settings of a run that change what it means.
func (im *importer) runOptions(config *syntax.Value) (repeat *syntax.Value) {
	if env := filled(config.Get("env")); env != nil {
		im.differs(env.Pos, "env is not copied, as it may hold keys; put its variables in .env")
	}
	pacing := strings.Fields("maxConcurrency delay cache showProgressBar progressBar table verbose share write output watch timeoutMs maxEvalTimeMs")
	for _, options := range []*syntax.Value{config.Get("evaluateOptions"), config.Get("commandLineOptions")} {
		if options == nil {
			continue
		}
		options = options.Without(pacing...)
		for i, key := range options.Keys {
			switch v := options.Items[i]; {
			case key == "repeat" && v.Kind == syntax.Number && count.MatchString(v.Text):
				repeat = v
			default:
				im.differs(v.Pos, "the run option %q is not imported; see `gauge run --help` for a flag like it", key)
			}
		}
	}
	return repeat
}

// dereference replaces each {$ref: "#/path"} in v by that part of the config. It
// follows a reference in a referenced part once, which bounds the growth. A
// schema's own references stay, as they lead nowhere in the config.
func dereference(config, v *syntax.Value, depth int) *syntax.Value {
	if path, local := strings.CutPrefix(textOf(v.Get("$ref")), "#/"); local && len(v.Keys) == 1 && depth < 2 {
		if target := config.Lookup(strings.ReplaceAll(path, "/", ".")); target != nil {
			return dereference(config, target, depth+1)
		}
	}
	if v.Scalar() {
		return v
	}
	out := *v
	out.Items = make([]*syntax.Value, len(v.Items))
	for i, item := range v.Items {
		out.Items[i] = dereference(config, item, depth)
	}
	return &out
}
