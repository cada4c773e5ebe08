package check

import "slices"

// A memoryShadow says which bytes of some memory are poisoned: they were never written, or hold something
// that came from such bytes. Bytes outside the memory count as written.
type memoryShadow struct {
	size     int
	clean    bool     // all of it is known to be written, which spares looking
	written  []uint64 // a bit for each byte; nil until one is set
	computed []uint64 // likewise; of those not written, the ones that hold more than a copy
	origin   *origin  // of the last poisoned value that was stored here
}

// A byteShadow is the poison of up to 64 bytes, with a bit for each.
type byteShadow struct{ unwritten, computed uint64 }

func (m *memoryShadow) words() int { return m.size/lineBytes + 2 }

// reset makes all of some new size unwritten.
func (m *memoryShadow) reset(size int) {
	*m = memoryShadow{size: size, written: m.written}
	m.written = slices.Grow(m.written[:0], m.words())[:m.words()]
	clear(m.written)
}

// updateClean finds out whether all is written.
func (m *memoryShadow) updateClean() { m.clean = m.clean || m.allWritten(0, m.size) }

// clip returns how many of n bytes lie inside.
func (m *memoryShadow) clip(offset, n int) int {
	if offset < 0 {
		return 0
	}
	return max(min(n, m.size-offset), 0)
}

func (m *memoryShadow) allWritten(offset, n int) bool {
	n = m.clip(offset, n)
	if m.written == nil {
		return n == 0
	}
	for i, at := offset/lineBytes, offset%lineBytes; n > 0; i++ {
		if byteMask(at, n)&^m.written[i] != 0 {
			return false
		}
		n -= lineBytes - at
		at = 0
	}
	return true
}

// write unpoisons n bytes.
func (m *memoryShadow) write(offset, n int) {
	n = m.clip(offset, n)
	if m.written == nil {
		m.written = make([]uint64, m.words())
	}
	m.clean = m.clean || n == m.size
	for i, at := offset/lineBytes, offset%lineBytes; n > 0; i++ {
		m.written[i] |= byteMask(at, n)
		n -= lineBytes - at
		at = 0
	}
}

func (m *memoryShadow) get(offset, n int) (p byteShadow) {
	n = m.clip(offset, n)
	if n > 0 {
		p.unwritten = ^bitsAt(m.written, offset) & byteMask(0, n)
		p.computed = bitsAt(m.computed, offset) & p.unwritten
	}
	return p
}

func (m *memoryShadow) set(offset, n int, p byteShadow) {
	n = m.clip(offset, n)
	if n == 0 {
		return
	}
	m.write(offset, 0) // which allocates the bits
	m.clean = m.clean && p.unwritten == 0
	setBitsAt(m.written, offset, n, ^p.unwritten)
	if p.computed != 0 && m.computed == nil {
		m.computed = make([]uint64, m.words())
	}
	if m.computed != nil {
		setBitsAt(m.computed, offset, n, p.computed)
	}
}

// store is like set, for a kernel's store, whose poison has an origin.
func (m *memoryShadow) store(offset, n int, p byteShadow, from *origin) {
	m.set(offset, n, p)
	if p.unwritten != 0 {
		m.origin = from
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
	i, at, mask := offset/lineBytes, offset%lineBytes, byteMask(0, n)
	words[i] = words[i]&^(mask<<at) | x&mask<<at
	words[i+1] = words[i+1]&^(mask>>(lineBytes-at)) | x&mask>>(lineBytes-at)
}
