package sched

import (
	"math"
	"time"
)

const (
	// A lane's limit grows by a step each round. The step starts at its largest,
	// and after any setback doubles its way up from the smallest.
	maxStep, minStep = 2.0, 0.02
	// cut is the share of the limit that is kept after a rate limit.
	cut = 0.7

	// Each refusal adds 1 to a lane's pressure, and each attempt relieves some.
	// So scattered refusals, under one in ten, are only retried: the provider is
	// still giving all that it has.
	relief, maxPressure = 0.1, 2.5

	// catchUp lets paced sends make up for a late timer.
	catchUp = 5 * time.Millisecond
)

// pace finds how many attempts a model can take at once. It grows while
// throughput does, and shrinks on rate limits and timeouts. Once it has been
// rate limited it also spaces its attempts, so a limit below 1 means something.
type pace struct {
	start, most, limit float64
	step               float64
	inFlight           int
	// notBefore is when the next attempt may go out.
	notBefore, pausedUntil time.Time
	// epoch counts the cuts: attempts sent before one do not cause another.
	epoch    int
	pressure float64
	// latency is a moving average over successes.
	latency time.Duration
	// maxGap caps the spacing of attempts. It is 0 until the first rate limit.
	maxGap time.Duration

	round round
	// proven is the last limit that was worth having, and what it gave.
	proven struct{ limit, throughput float64 }
	// sinceCut measures the rate that the provider allows.
	sinceCut struct {
		at        time.Time
		successes int
	}
}

// round is the time that it takes for as many calls to succeed as there are slots.
type round struct {
	began, counted time.Time
	// busy sums the attempts in flight over time, in seconds.
	busy      float64
	successes int
	slowest   time.Duration
	refused   bool
}

func newPace(start, most int) pace {
	return pace{start: float64(start), most: float64(most), limit: float64(start), step: maxStep}
}

func (p *pace) slots() int { return int(math.Ceil(p.limit)) }

// count changes the number of attempts in flight.
func (p *pace) count(now time.Time, change int) {
	if p.round.began.IsZero() {
		p.begin(now)
	}
	if now.After(p.round.counted) {
		p.round.busy += float64(p.inFlight) * now.Sub(p.round.counted).Seconds()
		p.round.counted = now
	}
	p.inFlight += change
}

func (p *pace) begin(at time.Time) { p.round = round{began: at, counted: at} }

// send records an attempt going out, and returns its epoch.
func (p *pace) send(now time.Time) int {
	p.count(now, +1)
	p.pressure = max(0, p.pressure-relief)
	if p.maxGap > 0 {
		gap := min(time.Duration(float64(p.latency)/p.limit), p.maxGap)
		p.notBefore = later(p.notBefore, now.Add(-catchUp)).Add(gap)
	}
	return p.epoch
}

func (p *pace) succeeded(now time.Time, took, timeout time.Duration) {
	if p.latency == 0 {
		p.latency = took
	}
	p.latency += (took - p.latency) / 8
	p.sinceCut.successes++
	if now.Before(p.round.began) {
		return // It was sent before the pause that this round follows.
	}
	p.round.slowest = max(p.round.slowest, took)
	if p.round.successes++; p.round.successes >= max(4, p.slots()) {
		p.adjust(now.Sub(p.round.began).Seconds(), timeout)
		p.begin(now)
	}
}

// adjust sets the limit for the next round.
func (p *pace) adjust(elapsed float64, timeout time.Duration) {
	if p.round.refused || elapsed == 0 || p.round.busy/elapsed < 0.7*p.limit {
		return // Slots that were refused or idle say nothing about having more.
	}
	throughput := float64(p.round.successes) / elapsed
	switch grown := p.limit / p.proven.limit; {
	case p.proven.limit == 0 || p.limit <= p.start:
		p.proven.limit, p.proven.throughput = p.limit, throughput
	case grown < 1.5: // Too small a change to tell from noise.
	case throughput/p.proven.throughput >= math.Pow(grown, 0.35):
		p.proven.limit, p.proven.throughput = p.limit, throughput
	default: // The server queues what it cannot serve.
		p.limit, p.step, p.proven.limit = p.proven.limit, minStep, 0
		return
	}
	// If the server turns out to queue, latency will grow as the limit does.
	safe := 0.7 * timeout.Seconds() / p.round.slowest.Seconds()
	p.limit = min(p.most, p.limit*max(1, min(1+p.step, safe)))
	p.step = min(2*p.step, maxStep)
}

// refused records a rate limit, after which the server wants this wait.
func (p *pace) refused(now time.Time, epoch int, wait time.Duration) {
	if epoch != p.epoch {
		return
	}
	p.round.refused, p.step = true, minStep
	if p.pressure++; p.pressure < maxPressure && p.inFlight > 0 {
		return
	}
	limit := cut * p.limit
	if !p.sinceCut.at.IsZero() && p.sinceCut.successes > 0 {
		// By Little's law, this many in flight give the rate that got through.
		allowed := float64(p.sinceCut.successes) / now.Sub(p.sinceCut.at).Seconds() * p.latency.Seconds()
		limit = min(max(min(limit, 1.25*allowed), 0.9*allowed), p.limit)
	}
	p.sinceCut.at, p.sinceCut.successes = now, 0
	p.maxGap = wait / 8
	p.pausedUntil = now.Add(wait)
	p.notBefore = later(p.notBefore, p.pausedUntil)
	// A limit that would space attempts by more than maxGap changes nothing.
	least := min(1, p.latency.Seconds()/p.maxGap.Seconds())
	if least == 0 {
		least = 1
	}
	p.shrink(p.pausedUntil, max(limit, least))
}

func (p *pace) timedOut(now time.Time, epoch int) {
	if epoch == p.epoch {
		p.shrink(now, max(p.limit/2, min(p.limit, 1)))
	}
}

func (p *pace) shrink(from time.Time, limit float64) {
	p.limit, p.step, p.proven.limit, p.pressure = limit, minStep, 0, 0
	p.epoch++
	p.begin(from)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
