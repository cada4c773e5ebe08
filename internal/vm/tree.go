package vm

// tree is a persistent treap of regions, ordered by start. A change copies
// one path and shares the rest, so readers need no lock. Regions may overlap,
// which is why each node knows the one below it that reaches furthest.
type tree struct {
	*region
	left, right *tree
	furthest    *region
}

func (r *region) before(s *region) bool {
	return r.Start < s.Start || r.Start == s.Start && r.id < s.id
}

// priority scatters consecutive ids, which keeps the treap balanced.
func (r *region) priority() uint64 {
	const golden = 0x9e3779b97f4a7c15
	h := r.id * golden
	return (h ^ h>>32) * golden
}

// further returns the region that ends last. Either may be nil.
func further(a, b *region) *region {
	if a == nil || b != nil && b.End() > a.End() {
		return b
	}
	return a
}

func (t *tree) reach() *region {
	if t == nil {
		return nil
	}
	return t.furthest
}

func node(left *tree, r *region, right *tree) *tree {
	return &tree{r, left, right, further(r, further(left.reach(), right.reach()))}
}

func (t *tree) insert(r *region) *tree {
	switch {
	case t == nil || r.priority() > t.priority():
		left, right := t.split(r)
		return node(left, r, right)
	case r.before(t.region):
		return node(t.left.insert(r), t.region, t.right)
	default:
		return node(t.left, t.region, t.right.insert(r))
	}
}

// remove returns t without r, which it must hold.
func (t *tree) remove(r *region) *tree {
	switch {
	case r == t.region:
		return join(t.left, t.right)
	case r.before(t.region):
		return node(t.left.remove(r), t.region, t.right)
	default:
		return node(t.left, t.region, t.right.remove(r))
	}
}

// split returns the regions before r and those after it.
func (t *tree) split(r *region) (left, right *tree) {
	switch {
	case t == nil:
		return nil, nil
	case t.before(r):
		left, right = t.right.split(r)
		return node(t.left, t.region, left), right
	default:
		left, right = t.left.split(r)
		return left, node(right, t.region, t.right)
	}
}

// join undoes split.
func join(left, right *tree) *tree {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case left.priority() > right.priority():
		return node(left.left, left.region, join(left.right, right))
	default:
		return node(join(left, right.left), right.region, right.right)
	}
}

// around returns the region that reaches furthest among those that start at
// or below a, and the first that starts above a. Either may be nil.
func (t *tree) around(a Addr) (below, above *region) {
	for t != nil {
		if t.Start > a {
			above, t = t.region, t.left
		} else {
			below, t = further(below, further(t.region, t.left.reach())), t.right
		}
	}
	return below, above
}

// find returns the region that holds a, or nil. Of several it returns the one
// that reaches furthest: an access at a that fits in any fits in that one.
func (t *tree) find(a Addr) *region {
	if r, _ := t.around(a); r != nil && a < r.End() {
		return r
	}
	return nil
}

func (t *tree) each(visit func(*region)) {
	if t != nil {
		t.left.each(visit)
		visit(t.region)
		t.right.each(visit)
	}
}

func (t *tree) holds(r *region) bool {
	for t != nil && t.region != r {
		if r.before(t.region) {
			t = t.left
		} else {
			t = t.right
		}
	}
	return t != nil
}
