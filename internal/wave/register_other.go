//go:build !amd64

package wave

// Set copies a register.
func (r *Register) Set(from *Register) { *r = *from }
