package tile

import (
	"fmt"
	"math"
)

// Work is what the ranker knows of a problem: the products that solve it.
type Work struct {
	A, B string // the types of the operands
	Size        // of the largest launch

	Launches int
	Runs     [2]int  // how many rows of A, and columns of B, lie side by side in memory
	Padded   [2]bool // the operand has elements that are not in memory, so that each is tested
}

const workFormat = "%s %s m=%d n=%d k=%d batch=%d launches=%d runs=%d/%d padded=%t/%t"

func (w Work) String() string {
	return fmt.Sprintf(workFormat, w.A, w.B, w.Rows, w.Columns, w.Depth, w.Batch,
		w.Launches, w.Runs[0], w.Runs[1], w.Padded[0], w.Padded[1])
}

// ParseWork reads what [Work.String] wrote.
func ParseWork(text string) (w Work, err error) {
	_, err = fmt.Sscanf(text, workFormat, &w.A, &w.B, &w.Rows, &w.Columns, &w.Depth, &w.Batch,
		&w.Launches, &w.Runs[0], &w.Runs[1], &w.Padded[0], &w.Padded[1])
	tooSmall := min(w.Rows, w.Columns, w.Depth+1, w.Batch, w.Launches, w.Runs[0], w.Runs[1]) < 1
	tooLarge := max(w.Rows, w.Columns, w.Depth, w.Batch) > math.MaxInt32
	if err != nil || w.String() != text || tooSmall || tooLarge {
		return Work{}, fmt.Errorf("%.80q describes no problem", text)
	}
	return w, nil
}

// Tiles returns how many squares of some side cover one launch.
func (s Size) Tiles(side int) float64 {
	return float64(divideUp(s.Rows, side)) * float64(divideUp(s.Columns, side)) * float64(s.Batch)
}
