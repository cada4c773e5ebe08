package vm

import (
	"strconv"
	"testing"
)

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

func TestAnExactViewReachesOnlyTheBytesThatAreLent(t *testing.T) {
	root := NewRoot()
	defer root.Close()
	host, err := Reserve(PageSize)
	if err != nil {
		t.Fatal(err)
	}
	defer host.Release()
	for _, lent := range [][]byte{host[2:5], host[5:7], host[9:12]} { // all within one granule
		if _, err := root.MapHost(lent); err != nil {
			t.Fatal(err)
		}
	}
	view, got := View{root: root, exact: true}, ""
	for offset := range Addr(hostGranule) {
		r, _ := view.Resolve(AddrOf(host) + offset)
		got += strconv.Itoa(len(r.Bytes))
	}
	if want := "0033322003330000"; got != want {
		t.Errorf("the sizes of the ranges are %s, want %s", got, want)
	}
}
