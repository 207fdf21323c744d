package report

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/gauge/gauge"
	"github.com/gauge/gauge/internal/words"
)

const (
	// A run shorter than these shows no progress, on a terminal and in a log.
	quietOnTerminal, quietInLog = 300 * time.Millisecond, 2 * time.Second
	logEvery                    = 15 * time.Second
)

// Meter shows a run's progress: as one live line on a terminal, and as an
// occasional plain line anywhere else.
type Meter struct {
	w io.Writer

	mu      sync.Mutex
	showing bool
	nextLog time.Duration
	last    gauge.Progress
}

// NewMeter returns a Meter that writes to w.
func NewMeter(w io.Writer) *Meter { return &Meter{w: w, nextLog: quietInLog} }

// Update shows p, if it is time to.
func (m *Meter) Update(p gauge.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last = p
	switch width := Width(m.w); {
	case width > 0 && p.Elapsed > quietOnTerminal:
		fmt.Fprint(m.w, "\r", words.Line(describe(p), width-2), "\x1b[K")
		m.showing = true
	case width == 0 && p.Elapsed > m.nextLog:
		fmt.Fprintln(m.w, "gauge:", words.Line(describe(p), maxLine))
		m.nextLog = p.Elapsed + max(logEvery, p.Elapsed/10)
	}
}

// Notify prints a line that stays.
func (m *Meter) Notify(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clear()
	fmt.Fprintln(m.w, "gauge:", words.Line(message, 4*maxLine))
}

// Done removes the live line, and says what a resumed run reused.
func (m *Meter) Done() {
	if n := m.last.Reused; n > 0 {
		m.Notify("reused " + words.Count(n, "earlier result"))
	}
	m.clear()
}

func (m *Meter) clear() {
	if m.showing {
		fmt.Fprint(m.w, "\r\x1b[K")
		m.showing = false
	}
}

func describe(p gauge.Progress) string {
	parts := []string{fmt.Sprintf("%d/%d done", p.Done, p.Total)}
	if p.Failed > 0 {
		parts = append(parts, fmt.Sprint(p.Failed, " failed"))
	}
	if p.Errored > 0 {
		parts = append(parts, fmt.Sprint(p.Errored, " errored"))
	}
	if rate := float64(p.Done-p.Reused) / p.Elapsed.Seconds(); rate > 0 {
		left := time.Duration(float64(p.Total-p.Done) / rate * float64(time.Second))
		parts = append(parts, fmt.Sprintf("%.1f/s", rate), left.Round(time.Second).String()+" left")
	}
	if p.Spend.KnownUSD > 0 {
		parts = append(parts, words.USD(p.Spend.KnownUSD))
	}
	if len(p.Waiting) > 0 {
		parts = append(parts, "waiting for "+strings.Join(p.Waiting, "; "))
	}
	return strings.Join(parts, " · ")
}
