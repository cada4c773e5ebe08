package check

import "slices"

// marks say which bytes of some memory hold something that was never written. Bytes outside it hold nothing of the kind.
type marks struct {
	size     int
	whole    bool     // all of it is known to be written, which spares looking
	written  []uint64 // a bit for each byte; nil until one is set
	computed []uint64 // likewise; of those not written, the ones that hold more than a copy
	origin   *origin  // of the last value with a mark that was stored here
}

// A patch is the marks of up to 64 bytes.
type patch struct{ unwritten, computed uint64 }

func (m *marks) words() int { return m.size/lineBytes + 2 }

// reset makes all of some new size unwritten.
func (m *marks) reset(size int) {
	m.size, m.whole, m.computed, m.origin = size, false, nil, nil
	m.written = slices.Grow(m.written[:0], m.words())[:m.words()]
	clear(m.written)
}

// review finds out whether all is written.
func (m *marks) review() { m.whole = m.whole || m.allWritten(0, m.size) }

// clip returns how many of n bytes lie inside.
func (m *marks) clip(offset, n int) int {
	if offset < 0 {
		return 0
	}
	return max(min(n, m.size-offset), 0)
}

func (m *marks) allWritten(offset, n int) bool {
	if n = m.clip(offset, n); m.written == nil {
		return n == 0
	}
	for i, at := offset/lineBytes, offset%lineBytes; n > 0; i, n, at = i+1, n-lineBytes+at, 0 {
		if span(at, n)&^m.written[i] != 0 {
			return false
		}
	}
	return true
}

func (m *marks) write(offset, n int) {
	if n = m.clip(offset, n); m.written == nil {
		m.written = make([]uint64, m.words())
	}
	m.whole = m.whole || n == m.size
	for i, at := offset/lineBytes, offset%lineBytes; n > 0; i, n, at = i+1, n-lineBytes+at, 0 {
		m.written[i] |= span(at, n)
	}
}

func (m *marks) get(offset, n int) (p patch) {
	if n = m.clip(offset, n); n > 0 {
		p.unwritten = ^bitsAt(m.written, offset) & span(0, n)
		p.computed = bitsAt(m.computed, offset) & p.unwritten
	}
	return p
}

func (m *marks) set(offset, n int, p patch) {
	if n = m.clip(offset, n); n == 0 {
		return
	}
	m.write(offset, 0)
	m.whole = m.whole && p.unwritten == 0
	if setBitsAt(m.written, offset, n, ^p.unwritten); p.computed != 0 && m.computed == nil {
		m.computed = make([]uint64, m.words())
	}
	if m.computed != nil {
		setBitsAt(m.computed, offset, n, p.computed)
	}
}

func bitsAt(words []uint64, offset int) uint64 {
	if words == nil {
		return 0
	}
	i, at := offset/lineBytes, offset%lineBytes
	return words[i]>>at | words[i+1]<<(lineBytes-at)
}

func setBitsAt(words []uint64, offset, n int, x uint64) {
	i, at, mask := offset/lineBytes, offset%lineBytes, span(0, n)
	words[i] = words[i]&^(mask<<at) | x&mask<<at
	words[i+1] = words[i+1]&^(mask>>(lineBytes-at)) | x&mask>>(lineBytes-at)
}
