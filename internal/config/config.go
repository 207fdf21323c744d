// Package config reads gauge.config.yaml and .env from the working folder.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/syntax"
)

// Files are the names that the config may have.
var Files = []string{"gauge.config.yaml", "gauge.config.yml"}

// Config is gauge.config.yaml: the defaults under flags and evals.
type Config struct {
	Paths    []string
	Reporter []Placed
	gauge.Settings
	Filter          string
	Concurrency     Concurrency
	Cache           bool
	MaxCost         *float64               `min:"0"`
	CostPer1MTokens map[string]gauge.Price `json:"costPer1MTokens"`
	KeepRuns        int                    `min:"1"`
}

// Placed is text that is checked later, with where it was written.
type Placed struct {
	Text string
	Pos  gauge.Pos
}

// DecodeValue reads a scalar.
func (p *Placed) DecodeValue(v *gauge.Value) error {
	p.Pos = v.Pos
	return v.Decode(&p.Text)
}

// Concurrency is a number of calls, or 0 for "auto".
type Concurrency int

// UnmarshalText reads "auto" or a number.
func (c *Concurrency) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if string(text) != "auto" && (err != nil || n < 1) {
		return fmt.Errorf("the concurrency is %q; make it auto, or a whole number from 1", text)
	}
	*c = Concurrency(n)
	return nil
}

// Load reads .env into the environment, then the config, over which it lays
// GAUGE_JUDGE. Neither file need exist.
func Load() (Config, error) {
	var c Config
	var problems syntax.Problems
	problems.Add(loadEnv())
	for _, name := range Files {
		if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		root, err := syntax.ReadYAML(name)
		if problems.Add(err); err == nil && root.Kind != syntax.Null {
			problems.Add(root.DecodeAs("the config", &c))
		}
		break
	}
	if judge := os.Getenv("GAUGE_JUDGE"); judge != "" {
		var err error
		c.Judge, err = gauge.ParseProvider("GAUGE_JUDGE", judge)
		problems.Add(err)
	}
	return c, problems.Err()
}

// Options returns the options that the config sets.
func (c Config) Options() gauge.Options {
	return gauge.Options{
		Defaults: c.Settings, Filter: c.Filter, Concurrency: int(c.Concurrency), Cache: c.Cache, MaxCost: c.MaxCost,
		Prices: c.CostPer1MTokens, Store: gauge.Store{KeepRuns: c.KeepRuns},
	}
}
