package engine

// Kind names an engine.
type Kind uint8

// The kinds, the fastest first.
const (
	Auto   Kind = iota // the fastest that the host has
	AVX512             // translate to AVX-512
	AVX2               // translate to AVX2
	Interp             // interpret; works on every host
)

// Names are those by which users choose the kinds.
var Names = [...]string{Auto: "auto", AVX512: "avx512", AVX2: "avx2", Interp: "interp"}

func (k Kind) String() string { return Names[k] }

// Kinds lists those that [Auto] chooses from, the fastest first.
func Kinds() []Kind { return []Kind{AVX512, AVX2, Interp} }
