package lift

// MFMA says how matrix and dot products of floats of under 32 bits round their sums.
type MFMA uint8

// The choices.
const (
	ExactMFMA MFMA = iota // as the hardware does, where that is published
	FastMFMA              // as a chain of fused multiply-adds
)

// MFMANames are those by which users choose.
var MFMANames = [...]string{ExactMFMA: "exact", FastMFMA: "fast"}

func (m MFMA) String() string { return MFMANames[m] }
