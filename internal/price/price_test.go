package price

import (
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gauge/gauge/llm"
)

func TestCost(t *testing.T) {
	for _, c := range []struct {
		vendor, model string
		usage         llm.Usage
		usd           float64
	}{
		{"openai", "gpt-4o-mini-2024-07-18", llm.Usage{Input: 1e6, Output: 1e6}, 0.75},
		{"openai", "gpt-4", llm.Usage{Input: 1e6, CacheRead: 5e5}, 30},
		{"anthropic", "claude-opus-4-20250514", llm.Usage{Input: 3e6, CacheRead: 1e6, CacheWrite: 1e6}, 15 + 1.5 + 18.75},
		{"google", "gemini-2.5-pro", llm.Usage{Input: 200_000, Output: 1e6}, 0.25 + 10},
		{"google", "gemini-2.5-pro", llm.Usage{Input: 400_000, Output: 1e6}, 1 + 15},
	} {
		if p, ok := Lookup(c.vendor, c.model); !ok || math.Abs(p.Cost(c.usage)-c.usd) > 1e-9 {
			t.Errorf("%s %+v costs %v, want %v", c.model, c.usage, p.Cost(c.usage), c.usd)
		}
	}
}

func TestANearNameIsUnknown(t *testing.T) {
	for _, model := range []string{"gpt-5.9", "gpt-4o-audio", "gpt-4o-2024-05-13", "gpt", ""} {
		if p, ok := Lookup("openai", model); ok {
			t.Errorf("%q has the price %+v", model, p)
		}
	}
}

func TestEveryRowParses(t *testing.T) {
	for line := range strings.Lines(table) {
		if vendor, model, _ := strings.Cut(strings.Fields(line)[0], "/"); vendor != "#" {
			if p, ok := Lookup(vendor, model); !ok || p.In <= 0 {
				t.Errorf("%q reads as %+v", line, p)
			}
		}
	}
	manual, err := os.ReadFile("../../docs/providers.md")
	if date := regexp.MustCompile(`\d{4}-\d\d-\d\d`).FindString(table); err != nil || !strings.Contains(string(manual), "prices dated "+date) {
		t.Errorf("the manual does not give the table's date, %s: %v", date, err)
	}
}
