package lift

import (
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// known holds recent meanings. Code repeats itself, and lifting is a quarter of translating. All sources
// share it, so that its size does not grow with the number of code objects.
var known meanings

// An encoding is all that a meaning depends on, unless it depends on its address too.
type encoding struct {
	gpu   *target.GPU
	bytes [isa.MaxSize]byte
	mode  ir.Mode
	mfma  MFMA

	specialized bool
	variant     ir.Variant
}

// meanings is a cache that starts afresh when it is full. It is safe for concurrent use.
type meanings struct {
	mu    sync.Mutex
	all   map[encoding]*ir.Instruction
	nodes int
}

// Most meanings have a few nodes, and a matrix product has thousands.
const maxMeanings, maxNodes = 1 << 14, 1 << 19

func (m *meanings) get(e encoding) *ir.Instruction {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.all[e]
}

func (m *meanings) put(e encoding, meaning *ir.Instruction) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all == nil || len(m.all) == maxMeanings || m.nodes > maxNodes {
		m.all, m.nodes = map[encoding]*ir.Instruction{}, 0
	}
	m.all[e] = meaning
	m.nodes += len(meaning.Nodes)
}
