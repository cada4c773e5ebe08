package jit

import (
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
)

// A GPU hides the latency of memory behind other waves, and the host's own prefetcher loses track of rows
// that lie far apart. So generated code prefetches at a distance from each site's address. Go finds that
// distance by watching the site for a while: it fills the site for one address at a time, so that each run misses.

// A sample is the addresses at which a site has run lately. Waves and loops take turns, so those rise evenly
// only when some whole number of rounds apart.
type sample []uint64

const (
	sampleLength          = 256
	leastLag, greatestLag = 8, 160 // in runs. The least is enough to cover a miss of the cache

	// Lines that lie far apart tend to share a set of the cache, which holds only a few.
	leastFarLag, farBytes = 2, 256 << 10

	// A context watches its sites once it has run enough instructions to pay for that, and then ever more seldom.
	instructionsPerSite, maxWatchInterval = 1 << 17, 1 << 26
)

// distance returns how far the sample rises in the least lag at which it rises most evenly, or 0 if it hardly does.
func (t sample) distance() int64 {
	const compared = sampleLength - greatestLag
	var best int64
	most := compared / 3
	for lag := leastFarLag; lag <= greatestLag && most < compared*3/4; lag++ {
		rise, count := t[sampleLength-compared-lag:].commonRise(lag)
		if count > most && rise != 0 && (lag >= leastLag || rise >= farBytes) {
			best, most = rise, count
		}
	}
	return best
}

// commonRise returns the usual difference between addresses that lie a lag apart, and how often it occurs.
func (t sample) commonRise(lag int) (rise int64, count int) {
	lead := 0 // as in Boyer and Moore's majority vote
	for i, later := range t[lag:] {
		if lead == 0 {
			rise = int64(later - t[i])
		}
		if rise == int64(later-t[i]) {
			lead++
		} else {
			lead--
		}
	}
	for i, later := range t[lag:] {
		if rise == int64(later-t[i]) {
			count++
		}
	}
	return rise, count
}

// watching is the state of a context's prefetches.
type watching struct {
	samples  map[frame.Word]sample // of the sites that are being watched
	since    uint64                // instructions that have run since they all were
	interval uint64                // the least that must run before they are again
}

// Tune is a chance to adapt prefetches to what waves do.
func (m *Machine) Tune() {
	c := m.context
	if c == nil {
		return
	}
	c.since += m.native - m.tuned
	m.tuned = m.native
	if c.since <= max(c.interval, instructionsPerSite*uint64(len(c.filled))) {
		return
	}
	c.since, c.interval = 0, min(4*c.since, maxWatchInterval)
	c.samples = map[frame.Word]sample{}
	for _, w := range c.filled {
		if c.layout.exits[w].site.Prefetches {
			c.samples[w] = make(sample, 0, sampleLength)
		}
	}
	c.emptySites()
}

// watch notes the address at which a site has missed, and reports whether it is to miss again at the next.
func (c *context) watch(w frame.Word, address uint64) (again bool) {
	t, watched := c.samples[w]
	if !watched {
		return false
	}
	t = append(t, address)
	if len(t) < sampleLength {
		c.samples[w] = t
		return true
	}
	delete(c.samples, w)
	c.site(w).Ahead = t.distance()
	return false
}
