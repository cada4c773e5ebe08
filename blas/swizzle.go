package blas

import "fmt"

// A swizzled operand has blocks of 16 rows, each with a run of 16 bytes along K. The blocks of those rows
// follow each other, up to a multiple of 4. These are hipBLASLt's orders COL16_4R4, COL16_4R8 and COL16_4R16.
const swizzleRows, swizzleBytes, swizzleBlocks = 16, 16, 4

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func swizzledDepth(t Type, k int) int { return roundUp(k, swizzleBlocks*swizzleBytes/t.Size()) }

// SwizzledLen returns the elements of a swizzled operand, padding included. It has M rows if it is A, and N if it is B.
func SwizzledLen(t Type, rows, k int) int {
	if t.Size() == 0 {
		return 0
	}
	return roundUp(rows, swizzleRows) * swizzledDepth(t, k)
}

// Swizzle lays out one operand in the order that matrix instructions read it. Its
// element (row, k) is at row*rowStep + k*kStep of from. So for an A that is not
// transposed the steps are 1 and its leading dimension, and for such a B the reverse.
func Swizzle(to, from []byte, t Type, rows, k, rowStep, kStep int) error {
	size := t.Size()
	last, fits := spanOf([2]int{rows, rowStep}, [2]int{k, kStep})
	if size == 0 || !fits || last > len(from)/size || SwizzledLen(t, rows, k) > len(to)/size {
		return fmt.Errorf("%w: cannot swizzle %d by %d of %v from %d bytes into %d",
			ErrProblem, rows, k, t, len(from), len(to))
	}
	clear(to[:SwizzledLen(t, rows, k)*size])
	run, depth := swizzleBytes/size, swizzledDepth(t, k)
	for row := range rows {
		for i := range k {
			at := (row/swizzleRows*depth+i/run*run)*swizzleRows + row%swizzleRows*run + i%run
			copy(to[at*size:][:size], from[(row*rowStep+i*kStep)*size:])
		}
	}
	return nil
}
