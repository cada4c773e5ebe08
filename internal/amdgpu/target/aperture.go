package target

// Flat addresses reach LDS and scratch through apertures, which are the same on every emulated GPU. They lie above
// every host address, and are multiples of 1<<48 because older code reads only their top 16 bits.
const (
	SharedAperture  uint64 = 1 << 48
	PrivateAperture uint64 = 2 << 48

	ApertureSize = 1 << 32
)
