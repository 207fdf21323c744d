// Package price turns token counts into dollars.
package price

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"

	"github.com/gauge/gauge/llm"
)

//go:embed prices.txt
var table string

// Price is a model's price in USD per million tokens. The cache prices default
// to In.
type Price struct {
	In         float64  `json:"in" required:"" min:"0"`
	Out        float64  `json:"out" required:"" min:"0"`
	CacheRead  *float64 `json:"cacheRead,omitzero" min:"0"`
	CacheWrite *float64 `json:"cacheWrite,omitzero" min:"0"`

	// long applies to a whole call with more than longAbove input tokens.
	long      *Price
	longAbove int
}

// Cost returns what a call with this usage costs, in USD.
func (p Price) Cost(u llm.Usage) float64 {
	if p.long != nil && u.Input > p.longAbove {
		return p.long.Cost(u)
	}
	orInput := func(price *float64) float64 {
		if price == nil {
			return p.In
		}
		return *price
	}
	fresh := max(0, u.Input-u.CacheRead-u.CacheWrite)
	return (float64(fresh)*p.In + float64(u.Output)*p.Out +
		float64(u.CacheRead)*orInput(p.CacheRead) + float64(u.CacheWrite)*orInput(p.CacheWrite)) / 1e6
}

// snapshot matches the suffixes that pin a model without changing its price.
// Any other suffix makes it another model, whose price is unknown.
var snapshot = regexp.MustCompile(`-(latest|\d{8}|\d{4}-\d\d-\d\d|00\d)$`)

// repriced snapshots do not cost what their model does.
var repriced = map[string]bool{"gpt-4o-2024-05-13": true}

// Lookup returns a model's price from the table.
func Lookup(vendor, model string) (Price, bool) {
	names := []string{model}
	if base := snapshot.ReplaceAllString(model, ""); !repriced[model] {
		names = append(names, base, base+"-0")
	}
	for _, name := range names {
		if _, rest, ok := strings.Cut(table, "\n"+vendor+"/"+name+" "); ok {
			row, _, _ := strings.Cut(rest, "\n")
			return parse(strings.Fields(row)), true
		}
	}
	return Price{}, false
}

func parse(cells []string) Price {
	number := func(i int) *float64 {
		if n, err := strconv.ParseFloat(cells[i], 64); err == nil {
			return &n
		}
		return nil
	}
	p := Price{In: *number(0), Out: *number(1), CacheRead: number(2), CacheWrite: number(3)}
	if len(cells) > 4 {
		long := parse(cells[5:])
		p.long, p.longAbove = &long, int(*number(4))
	}
	return p
}
