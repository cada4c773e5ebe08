package vm

import "testing"

func TestAnExactViewEndsWithItsBlock(t *testing.T) {
	root := NewRoot()
	defer root.Close()
	m, err := root.Allocate(1000, Device)
	if err != nil {
		t.Fatal(err)
	}
	reaches := func(exact bool, offset Addr) bool {
		view := View{root: root, exact: exact}
		_, ok := view.Resolve(m.Addr + offset)
		return ok
	}
	root.SetBlock(m, Block{Size: 900})
	if !reaches(true, 899) || reaches(true, 900) || !reaches(false, 900) {
		t.Error("only an exact view should end after 900 bytes")
	}
	root.SetBlock(m, Block{Size: 900, Freed: true})
	if near := root.Nearest(m.Addr); reaches(true, 0) || !reaches(false, 0) || !near.Dangles() || near.Size != 900 {
		t.Errorf("after the free, the first byte is %v", near)
	}
}
