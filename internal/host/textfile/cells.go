package textfile

import (
	"encoding/csv"
	"strings"
)

// Cells splits one row of a table, and trims each cell. The separator is a semicolon, a tab, a comma or spaces.
// A comma counts only if neither of the first two is there, since it may be a decimal point.
func Cells(line string) (cells []string, separator rune, err error) {
	inner := strings.ReplaceAll(strings.TrimSpace(line), ",\t", ",")
	switch {
	case strings.Contains(inner, ";"):
		separator = ';'
	case strings.Contains(inner, "\t"):
		separator = '\t'
	case strings.ContainsAny(inner, `,"`):
		separator = ','
	default:
		return strings.Fields(line), ' ', nil
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = separator
	reader.LazyQuotes = true
	cells, err = reader.Read()
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, separator, err
}
