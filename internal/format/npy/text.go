package npy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wavetank/wavetank/internal/host/textfile"
)

// formatText writes a line for each run of the last dimension, or for each element if there is only that one.
func (a Array) formatText(separator string) (text []byte) {
	columns := 1
	if len(a.Shape) > 1 {
		columns = a.Shape[len(a.Shape)-1]
	}
	for i := range a.Len() {
		text = append(text, a.Text(i)...)
		if (i+1)%columns == 0 {
			text = append(text, '\n')
		} else {
			text = append(text, separator...)
		}
	}
	return text
}

// parseText reads a table of numbers. One row, or one column, gives an array of one dimension.
func parseText(name, text string, t Type, limit int) (Array, error) {
	if t.Size == 0 {
		return Array{}, fmt.Errorf("%s is text, and nothing tells the type of its numbers: "+
			"write in:f32:%[1]s or the like", name)
	}
	table := textTable{Array: Array{Type: t}}
	number := 0
	for line := range strings.Lines(lineEnds.Replace(textfile.Plain(text))) {
		number++
		if err := table.add(line); err != nil {
			return Array{}, fmt.Errorf("%s:%d: %w", name, number, err)
		}
		if len(table.Data) > limit {
			return Array{}, fmt.Errorf("%s:%d: the numbers are past the limit of %d MiB", name, number, limit>>20)
		}
	}
	switch {
	case table.rows == 0:
		return Array{}, fmt.Errorf("%s holds no numbers", name)
	case table.rows == 1 || table.columns == 1:
		table.Shape = Shape{table.Len()}
	default:
		table.Shape = Shape{table.rows, table.columns}
	}
	return table.Array, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A textTable is an array that is being read.
type textTable struct {
	Array
	rows, columns int  // the latter is 0 until there is a row or a header
	ended         bool // by a row of empty cells
}

func (t *textTable) add(line string) error {
	line = withoutComment(line)
	if strings.TrimSpace(line) == "" || t.columns == 0 && strings.HasPrefix(line, "sep=") {
		return nil
	}
	cells, separator, err := textfile.Cells(line)
	if separator == ',' && slices.Equal(cells, []string{""}) { // a missing value in the only column
		return errEmptyCell
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	switch {
	case err != nil:
		return err
	case len(cells) == 0: // spreadsheets leave such rows around a table
		t.ended = t.rows > 0
		return nil
	case t.ended:
		return errors.New("a row above this one has no values: remove it, or write nan for each")
	case t.columns == 0 && !slices.ContainsFunc(cells, isNoHeading):
		t.columns = len(cells)
		return nil
	case t.columns != 0 && len(cells) != t.columns:
		return fmt.Errorf("this row has %d values, and the first has %d: make them alike, or start a title with #",
			len(cells), t.columns)
	}
	t.rows++
	t.columns = len(cells)
	for i, cell := range cells {
		if err := t.addCell(cell, i > 0 && separator == ','); err != nil {
			return fmt.Errorf("column %d: %w", i+1, err)
		}
	}
	return nil
}

// withoutComment spares a spreadsheet's errors, which stand for values.
func withoutComment(line string) string {
	before, comment, _ := strings.Cut(line, "#")
	if spreadsheetError.MatchString(comment) {
		return line
	}
	return before
}

var spreadsheetError = regexp.MustCompile(`^(N/A|[A-Z]+(/0)?[!?])`)

// isNoHeading reports whether a cell is a value, however badly written, and not the name of a column.
func isNoHeading(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	values := []string{"nan", "inf", "infinity", "na", "n/a", "none", "null", "true", "false"}
	return !unicode.IsLetter(first) || slices.Contains(values, strings.ToLower(cell))
}

var errEmptyCell = errors.New("the cell is empty: write nan for a missing value, and save no column of row numbers")

func (t *textTable) addCell(cell string, afterComma bool) error {
	if cell == "" {
		return errEmptyCell
	}
	isFraction := afterComma && len(cell) > 1 && cell[0] == '0' && unicode.IsDigit(rune(cell[1])) // as in 0,05 and 1,000
	if isFraction || strings.Contains(cell, ",") {
		return fmt.Errorf("at %.40q, a number seems to have a comma in it: "+
			"write decimal points, and group no digits", cell)
	}
	n, err := ParseNumber(cell)
	if err != nil {
		return fmt.Errorf("%.40q is not a number: start a line of other text with #", cell)
	}
	t.Data, err = t.Type.Append(t.Data, n)
	return err
}
