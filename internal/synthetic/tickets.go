// Package synthetic makes up the support tickets of the example task.
package synthetic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// phrasings are each kind's templates. Some are there to mislead keyword rules.
var phrasings = map[string][]string{
	"bug": {
		"%s crashes on %s", "%s is broken on %s", "I get an error in %s on %s", "%s fails every time on %s", "%s crashed twice today on %s",
		"since the update, %s fails on %s", "%s shows error 500 on %s", "%s is very slow on %s", "nothing happens when I open %s on %s",
	},
	"feature": {
		"please add shortcuts to %s on %s", "could you add a dark mode to %s on %s", "feature request: filters for %s on %s",
		"please add undo to %s on %s", "can you add offline use of %s on %s", "it would be nice to pin %s on %s",
	},
	"note": {
		"thanks for the help with %s on %s", "who looks after %s on %s?", "notes from the call about %s on %s", "is there a guide to %s on %s?",
		"we start using %s on %s next week", "the team likes %s on %s", "how is %s billed on %s?", "training for %s on %s is booked",
		"closing this, %s is fine on %s", "where do I find %s on %s?", "sorry for the slow reply about %s on %s", "our review of %s on %s went well",
	},
}

// Tickets returns a corpus, and a label for each of its items, as JSONL. Every
// label says that it is synthetic.
func Tickets() (corpus, labels string) {
	type ticket struct{ kind, text, component string }
	var all []ticket
	for _, kind := range []string{"bug", "feature", "note"} {
		for _, phrasing := range phrasings[kind] {
			for _, area := range strings.Fields("search export login calendar chat reports billing sync upload settings") {
				for _, platform := range []string{"Android", "iOS", "Windows", "macOS", "Linux", "the web", "a tablet", "a Chromebook"} {
					component := "core"
					if slices.Contains([]string{"Android", "iOS"}, platform) {
						component = "mobile"
					}
					all = append(all, ticket{kind, fmt.Sprintf(phrasing, area, platform), component})
				}
			}
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	var items, gold strings.Builder
	for i, t := range all {
		fmt.Fprintf(&items, `{"id":"t-%04d","text":%q}`+"\n", i+1, t.text)
		if fmt.Fprintf(&gold, `{"id":"t-%04d","provenance":"synthetic","kind":%q`, i+1, t.kind); t.kind == "bug" {
			fmt.Fprintf(&gold, `,"component":%q`, t.component)
		}
		gold.WriteString("}\n")
	}
	return items.String(), gold.String()
}
