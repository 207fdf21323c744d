package gauge

import (
	"github.com/gauge/gauge/internal/find"
	"github.com/gauge/gauge/internal/syntax"
)

// Load reads the evals at paths, which are files, folders or globs; with none,
// those below the working folder. A folder gives its *.eval.md, *.eval.yaml and
// *.eval.yml files, outside hidden folders and node_modules. A path that gives
// nothing is an error. With errors, it still returns the evals that it could read.
func Load(paths ...string) ([]*Spec, error) {
	var problems syntax.Problems
	files, err := find.Evals(paths...)
	problems.Add(err)
	var specs []*Spec
	for _, file := range files {
		src, err := syntax.ReadFile(file)
		problems.Add(err)
		if err != nil {
			continue
		}
		spec, err := ParseSpec(file, src)
		problems.Add(err)
		if spec != nil {
			specs = append(specs, spec)
		}
	}
	return specs, problems.Err()
}
