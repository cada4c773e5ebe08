package usage

import "github.com/wavetank/wavetank/internal/amdgpu/topology"

// An Account is what one process uses of a node.
type Account struct {
	Size uint64 // of the node's memory

	table *Table
	node  topology.Node
	entry *entry
}

// Account opens one for a node that has size bytes of memory. It lasts as long as the table.
func (t *Table) Account(node topology.Node, size uint64) (*Account, error) {
	t.lock()
	defer t.unlock()
	index, err := t.add(node, ID{}, 0)
	if err != nil {
		return nil, err
	}
	return &Account{size, t, node, &t.entries[index]}, nil
}

// Available returns how much of the node's memory no process uses.
func (a *Account) Available() uint64 {
	a.table.lock()
	defer a.table.unlock()
	a.table.reap()
	return a.left()
}

func (a *Account) left() uint64 { return a.Size - min(a.Size, a.table.used(a.node)) }

// Take reports whether some bytes are available, and if so counts them as used.
func (a *Account) Take(bytes uint64) bool {
	a.table.lock()
	defer a.table.unlock()
	if bytes > a.left() {
		a.table.reap()
	}
	if bytes > a.left() {
		return false
	}
	a.entry.bytes.Add(bytes)
	return true
}

// Give undoes [Account.Take].
func (a *Account) Give(bytes uint64) { a.entry.bytes.Add(-bytes) }

// AddKernels changes the number of those that run.
func (a *Account) AddKernels(n int32) { a.entry.kernels.Add(n) }

// A Hold is a process's claim on a shared allocation, which counts once for as long as any process has one.
type Hold struct {
	table *Table
	index int
}

// Share turns bytes that the account has taken into a shared allocation.
func (a *Account) Share(id ID, bytes uint64) (Hold, error) {
	a.table.lock()
	defer a.table.unlock()
	index, err := a.table.add(a.node, id, bytes)
	if err != nil {
		return Hold{}, err
	}
	a.Give(bytes)
	return Hold{a.table, index}, nil
}

// Join holds an allocation that was shared. If every holder has let it go since, it counts anew, room or not.
func (t *Table) Join(node topology.Node, id ID, bytes uint64) (_ Hold, err error) {
	t.lock()
	defer t.unlock()
	index := t.find(func(e *entry) bool { return e.pid != 0 && e.id == id })
	if index < 0 {
		index, err = t.add(node, id, bytes)
	} else {
		err = t.hold(index)
	}
	return Hold{t, index}, err
}

// Release ends the claim.
func (h Hold) Release() {
	h.table.lock()
	defer h.table.unlock()
	h.table.holds[h.index]--
	if h.table.holds[h.index] == 0 {
		h.table.vacate(h.index)
	}
}
