package hostmem

import (
	"os"
	"sync"
)

// maxCredit is how much a ledger grants between looks at the host, each of which reads several files.
const maxCredit = 32 << 20

// Ledger grants mappings no more memory than the host has at hand. The host
// counts a page only once it is touched, so the ledger counts the others. It
// is safe for concurrent use.
type Ledger struct {
	atHand func() (uint64, bool)
	margin uint64 // kept for page tables, and for what the process needs besides

	mu      sync.Mutex
	granted map[*byte]int // the mappings, with their sizes in whole pages
	total   uint64
	credit  uint64
}

// NewLedger returns a ledger that asks a function such as [Unused].
func NewLedger(atHand func() (bytes uint64, known bool)) *Ledger {
	now, _ := atHand()
	return &Ledger{atHand: atHand, margin: min(128<<20+now/32, now/2), granted: map[*byte]int{}}
}

// Room returns how much more can be granted.
func (l *Ledger) Room() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.room(l.untouched() + l.margin)
}

// Grant reports whether all of a fresh mapping can be touched, and if so counts it.
func (l *Ledger) Grant(mapping []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	page := os.Getpagesize()
	size := uint64((len(mapping) + page - 1) / page * page)
	if size > l.credit {
		// With half the margin, what Room has just reported survives the host's small changes.
		room := l.room(l.total + l.margin/2)
		if room < size {
			room = l.room(l.untouched() + l.margin/2)
		}
		if room < size {
			return false
		}
		l.credit = min(room, size+maxCredit)
	}
	l.credit -= size
	l.total += size
	l.granted[&mapping[0]] = int(size)
	return true
}

// Return forgets a mapping, before it is unmapped.
func (l *Ledger) Return(mapping []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total -= uint64(l.granted[&mapping[0]])
	delete(l.granted, &mapping[0])
}

func (l *Ledger) room(spoken uint64) uint64 {
	now, known := l.atHand()
	if !known {
		return unlimited
	}
	return now - min(now, spoken)
}

func (l *Ledger) untouched() uint64 {
	bytes, c := l.total, newPageCounter()
	defer c.close()
	for start, size := range l.granted {
		bytes -= uint64(c.backed(start, size))
	}
	return bytes
}
