package ir

// A Row is an entry of a [ROM]. It has the size of a vector that any host loads at once.
type Row [4]uint32

// A ROM is a table of constants in which each lane looks up a row of its own.
type ROM int

// roms grows only while packages are initialized, and so needs no lock.
var roms [][]Row

// NewROM returns a table whose length is a power of two. Call it only to initialize a package's variable.
func NewROM(length int, row func(i int) Row) ROM {
	must(length > 0 && length&(length-1) == 0, "a ROM's length is a power of two")
	rows := make([]Row, length)
	for i := range rows {
		rows[i] = row(i)
	}
	roms = append(roms, rows)
	return ROM(len(roms) - 1)
}

// Rows returns the contents, which never change or move.
func (r ROM) Rows() []Row { return roms[r] }

// LookUp returns a row. The index is taken modulo the number of rows.
func (r ROM) LookUp(index U32) (row [len(Row{})]U32) {
	for column := range row {
		row[column] = U32{index.b.emit(OpLookUp, B32, uint64(int(r)*len(row)+column), index.checked())}
	}
	return row
}

// LookedUp returns what the Imm of an [OpLookUp] names.
func LookedUp(imm uint64) (r ROM, column int) {
	return ROM(int(imm) / len(Row{})), int(imm) % len(Row{})
}

// NumROMs returns how many tables there are.
func NumROMs() int { return len(roms) }
