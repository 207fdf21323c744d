package seal

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/gauge/gauge/internal/gate"
)

// Split is one side of a sample.
type Split string

// The splits.
const (
	Dev     Split = "dev"
	Holdout Split = "holdout"
)

// The draws that can pick an item. The last two are from a Pool.
const (
	Boosted   = "boosted"
	Random    = "random"
	Predicted = "predicted"
	Others    = "others"
)

// Item is a sampled item. In the ledger it is one string of its fields.
type Item struct {
	ID      string
	Stratum string
	Split   Split
	// Matches says whether its text matched a boost pattern.
	Matches bool
	// Exact and Folded are hashes of its text. They are 0 if it had no row.
	Exact, Folded uint64
}

// MarshalText writes "split stratum matches exact folded id".
func (it Item) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%s %s %t %x %x %s", it.Split, it.Stratum, it.Matches, it.Exact, it.Folded, it.ID), nil
}

// UnmarshalText reads what MarshalText writes.
func (it *Item) UnmarshalText(text []byte) error {
	if f := strings.SplitN(string(text), " ", 6); len(f) == 6 && (f[0] == string(Dev) || f[0] == string(Holdout)) {
		exact, errExact := strconv.ParseUint(f[3], 16, 64)
		folded, errFolded := strconv.ParseUint(f[4], 16, 64)
		if errExact == nil && errFolded == nil {
			*it = Item{ID: f[5], Stratum: f[1], Split: Split(f[0]), Matches: f[2] == "true", Exact: exact, Folded: folded}
			return nil
		}
	}
	return fmt.Errorf("%q is not a sealed item", text)
}

// Exact hashes a text, but for its line ends and the space around it, which a
// checkout or a spreadsheet may change.
func Exact(text string) uint64 {
	return xxhash.Sum64String(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"))
}

// Folded hashes a text, but for its letter case and spacing.
func Folded(text string) uint64 {
	var buf [512]byte
	return xxhash.Sum64(gate.AppendFolded(buf[:0], text))
}

// Key is a random number that depends only on its arguments. Ordering items by
// it shuffles them the same way whatever order they came in.
func Key(seed int64, purpose, id string) uint64 {
	var d xxhash.Digest
	d.ResetWithSeed(uint64(seed)*0x9e3779b97f4a7c15 + xxhash.Sum64String(purpose))
	_, _ = d.WriteString(id) // A hash never fails.
	return d.Sum64()
}
