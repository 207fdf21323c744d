// Package gauge tests LLM prompts and agents, and is never green by accident:
// an error, a typo or a missing case cannot improve a number or a verdict.
//
// The path through the package is:
//
//	ParseSpec or Load   eval files become Specs, which are plain data
//	Plan                Specs are checked, and compiled to a Suite of Jobs
//	Runner.Run          Jobs become Results, each journalled as it finishes
//	Report              a fold over the Results gives totals and the verdict
//
// [RunAll] does the first three for a small suite, and [Suite.Run] does the
// last two as the command does, with a stored run and a baseline.
//
// The providers exec, http, rules and echo are built in. Import
// github.com/gauge/gauge/provider/all for the vendors, and add your own
// with [RegisterProvider] and [RegisterScorer].
package gauge
