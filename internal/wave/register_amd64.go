package wave

import "golang.org/x/sys/cpu"

// Set copies a register with the host's widest stores. Go's own are narrower than
// the loads of generated code, which would stall until they had all reached the cache.
func (r *Register) Set(from *Register) {
	switch {
	case cpu.X86.HasAVX512F:
		copy512(r, from)
	case cpu.X86.HasAVX:
		copy256(r, from)
	default:
		*r = *from
	}
}

//go:noescape
func copy256(to, from *Register)

//go:noescape
func copy512(to, from *Register)
