package ir

// An Index finds the equal of a node in a list, several times as fast as a map
// does. Translation spends much of its time here. The zero Index is empty.
type Index[N comparable] struct {
	slots []indexSlot // a power of two of them, at most half in use
	used  int
	round uint32 // slots of earlier rounds are free
}

type indexSlot struct {
	hash, round uint32
	at          int32
}

// Reset empties the index, and keeps its storage.
func (x *Index[N]) Reset() {
	x.used = 0
	x.round++
	if x.round == 0 {
		clear(x.slots)
	}
}

// Find returns the position of n in a list, to which it is about to be appended if it is not there.
// Equal nodes must have equal words.
func (x *Index[N]) Find(list []N, n *N, a, b, c uint64) (at int32, found bool) {
	if 2*x.used >= len(x.slots) || x.round == 0 {
		x.grow()
	}
	const odd = 0x9e3779b97f4a7c15
	mixed := (a*odd>>7 ^ b) * odd
	hash := uint32((mixed>>29 ^ mixed ^ c) * odd >> 32)
	for i := hash; ; i++ {
		switch s := &x.slots[i&uint32(len(x.slots)-1)]; {
		case s.round != x.round:
			*s, x.used = indexSlot{hash, x.round, int32(len(list))}, x.used+1
			return s.at, false
		case s.hash == hash && list[s.at] == *n:
			return s.at, true
		}
	}
}

func (x *Index[N]) grow() {
	old, round := x.slots, x.round
	x.slots, x.round = make([]indexSlot, max(2*len(old), 256)), 1
	for _, s := range old {
		if s.round != round || round == 0 {
			continue
		}
		i := int(s.hash) & (len(x.slots) - 1)
		for x.slots[i].round != 0 {
			i = (i + 1) & (len(x.slots) - 1)
		}
		x.slots[i] = indexSlot{s.hash, 1, s.at}
	}
}
