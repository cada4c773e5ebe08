package vm

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTreeAgreesWithAList(t *testing.T) {
	const span = 400
	random := rand.New(rand.NewPCG(1, 2))
	type version struct {
		tree *tree
		list []*region
	}
	var now version
	var versions []version
	for id := range uint64(600) {
		if i := random.IntN(40); i < len(now.list) {
			now = version{now.tree.remove(now.list[i]), slices.Delete(slices.Clone(now.list), i, i+1)}
		} else {
			extent := Range{Start: Addr(random.IntN(span)), Bytes: make([]byte, 1+random.IntN(40))}
			r := &region{part: part{Range: extent}, id: id}
			now = version{now.tree.insert(r), append(slices.Clip(now.list), r)}
		}
		versions = append(versions, now)
	}
	// Checking only now shows too that no change disturbed an earlier version.
	for n, v := range versions {
		for a := range Addr(span) {
			var got, want Addr
			for _, r := range v.list {
				if r.Start <= a && a < r.End() {
					want = max(want, r.End())
				}
			}
			if r := v.tree.find(a); r != nil && r.Start <= a {
				got = r.End()
			}
			if got != want {
				t.Fatalf("version %d: the region at %v ends at %v, want %v", n, a, got, want)
			}
		}
	}
}

func (t *tree) depth() int {
	if t == nil {
		return 0
	}
	return 1 + max(t.left.depth(), t.right.depth())
}

func TestTreeStaysShallow(t *testing.T) {
	var all *tree
	for id := range uint64(1 << 14) {
		all = all.insert(&region{part: part{Range: Range{Start: Addr(id)}}, id: id})
	}
	if depth := all.depth(); depth > 4*14 {
		t.Errorf("2^14 regions in address order make a tree %d deep", depth)
	}
}
