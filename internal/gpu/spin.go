package gpu

import (
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A spinDetector tells whether a wave is spinning, and so waits for someone
// else to change memory. A wrong answer costs only time.
type spinDetector struct {
	scalars, all recent

	// A wave that keeps showing new vector registers is looked at only now and then.
	misses, untilLook int
}

const lookInterval = 128

var hashSeed = maphash.MakeSeed()

// repeats records the state of w, and reports whether it was recorded lately.
// Most loops count in a scalar register, so the far larger vector registers
// are looked at only once the scalars repeat.
func (d *spinDetector) repeats(w *wave.Wave, vgprs int) bool {
	scalars := hash(w.Scalar[:wave.FirstScalarProbe]) ^ w.PC
	seen := d.scalars.add(scalars)
	if !seen {
		return false
	}
	if d.untilLook > 0 {
		d.untilLook--
		return false
	}
	seen = d.all.add(scalars ^ hash(w.Vector[:min(vgprs, int(wave.FirstAGPR))]))
	d.misses++
	if seen {
		d.misses = 0
	} else if d.misses%len(d.all) == 0 { // as many looks in a row as it takes to find any cycle
		d.untilLook = lookInterval
	}
	return seen
}

func hash[T uint32 | wave.Register](registers []T) uint64 {
	first := &registers[0]
	size := len(registers) * int(unsafe.Sizeof(*first))
	return maphash.Bytes(hashSeed, unsafe.Slice((*byte)(unsafe.Pointer(first)), size))
}

// recent holds several hashes, since a loop need not always stop at one place.
type recent [4]uint64

// add reports whether x was there already.
func (r *recent) add(x uint64) bool {
	if slices.Contains(r[:], x) {
		return true
	}
	*r = recent{x, r[0], r[1], r[2]}
	return false
}
