package layout

import (
	"encoding/binary"
	"fmt"
)

// Word holds an instruction, little-endian, so the fields of its second dword start at bit 32.
type Word [2]uint64

// WordSize is the length of a [Word] in bytes.
const WordSize = 16

// WordOf returns the start of code, padded with zeros.
func WordOf(code []byte) Word {
	var padded [WordSize]byte
	copy(padded[:], code)
	return Word{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
}

// Bytes is the inverse of [WordOf].
func (w Word) Bytes() []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, w[0]), w[1])
}

func (w Word) String() string {
	if w[1] == 0 {
		return fmt.Sprintf("%#x", w[0])
	}
	return fmt.Sprintf("%#x%016x", w[1], w[0])
}

// And returns w & x.
func (w Word) And(x Word) Word { return Word{w[0] & x[0], w[1] & x[1]} }

// AndNot returns w &^ x.
func (w Word) AndNot(x Word) Word { return Word{w[0] &^ x[0], w[1] &^ x[1]} }

// Or returns w | x.
func (w Word) Or(x Word) Word { return Word{w[0] | x[0], w[1] | x[1]} }

// Xor returns w ^ x.
func (w Word) Xor(x Word) Word { return Word{w[0] ^ x[0], w[1] ^ x[1]} }

// Any reports whether a bit is set.
func (w Word) Any() bool { return w != Word{} }

// Bits is a run of up to 32 bits, within one half of a word.
type Bits struct{ Low, Width uint8 }

// Bit returns the run of just bit n.
func Bit(n int) Bits { return Bits{uint8(n), 1} }

// Mask returns a word with just these bits set.
func (b Bits) Mask() Word { return b.Set(Word{}, ^uint32(0)) }

// Get returns the value of these bits of w.
func (b Bits) Get(w Word) uint32 { return uint32(w[b.Low/64%2]>>(b.Low%64)) & (1<<b.Width - 1) }

// Signed is like Get, for a two's complement number.
func (b Bits) Signed(w Word) int32 { return int32(b.Get(w)) << (32 - b.Width) >> (32 - b.Width) }

// Set returns w with these bits replaced by the low bits of v.
func (b Bits) Set(w Word, v uint32) Word {
	w[b.Low/64%2] ^= uint64((b.Get(w)^v)&(1<<b.Width-1)) << (b.Low % 64)
	return w
}
