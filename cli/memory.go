package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneCollector sizes the garbage that may build up between collections. Go's
// default, as much again as is live, collects a small heap too often, and doubles
// a large one. GOGC, if it is set, wins.
func tuneCollector() {
	const leastHeadroom, usualHeadroom, leastPercent, startingHeap = 10 << 20, 20 << 20, 25, 4 << 20
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(live[0].Value.Uint64(), startingHeap)
	debug.SetGCPercent(max(leastPercent, int(100*min(max(heap, leastHeadroom), usualHeadroom)/heap)))
	// This object is collected by the next cycle, which so brings us back here.
	runtime.AddCleanup(new([32]byte), func(struct{}) { tuneCollector() }, struct{}{})
}
