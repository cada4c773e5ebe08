package vm

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// lastStamp makes stamps unique across roots. No stamp is 0.
var lastStamp atomic.Uint64

// View is one worker's window on a snapshot. The zero value is ready to be
// entered. A view belongs to one goroutine at a time and must not be copied.
//
// Whoever takes access away waits for each entered view. So its owner calls
// Enter again between engine runs, and Leave before anything that may block.
type View struct {
	snapshot *Snapshot
	root     *Root
	stamp    uint64
	others   Agents // all but those that it acts for
	exact    bool

	held atomic.Uint64                 // stamp while entered, else 0
	wake atomic.Pointer[chan struct{}] // closed when held next changes
}

// ActFor limits the view to what one of some agents may do. At first it acts
// for all. One that acts for none resolves nothing, but still keeps code mapped.
func (v *View) ActFor(agents Agents) { v.others = ^agents }

// SetExact says whether an allocation ends at its last byte, and not with its page.
func (v *View) SetExact(exact bool) { v.exact = exact }

// Exact returns what was last set.
func (v *View) Exact() bool { return v.exact }

// Enter opens the view on s, or keeps it open, and brings its stamp up to
// date. It reports false, with the view left, if s has been revoked. When
// nothing has changed it costs a few loads. It waits while memory moves, unless the view acts for no agent.
func (v *View) Enter(s *Snapshot) bool {
	if v.snapshot == s && v.held.Load() == s.root.stamp.Load() {
		return true
	}
	return v.enter(s)
}

// Snapshot returns the one that v has entered.
func (v *View) Snapshot() *Snapshot { return v.snapshot }

func (v *View) enter(s *Snapshot) bool {
	if v.root != s.root {
		v.Close()
		v.root = s.root
		v.root.editViews(func(views []*View) []*View { return append(views, v) })
	}
	v.snapshot = s
	v.takeStamp()
	for v.others != EveryAgent && v.root.paused.Load() {
		v.Leave()
		v.root.awaitResumption()
		v.takeStamp()
	}
	if s.revoked.Load() {
		v.Leave()
		return false
	}
	return true
}

// takeStamp publishes, and then looks again: synchronize either sees this view entered,
// or has already stored the stamp that ends up here.
func (v *View) takeStamp() {
	for stamp := v.root.stamp.Load(); v.held.Load() != stamp; stamp = v.root.stamp.Load() {
		v.stamp = stamp
		v.hold(stamp)
	}
}

// Leave declares that no resolved range is used until the next Enter.
func (v *View) Leave() { v.hold(0) }

// Close leaves the view and detaches it from its root. It can be entered again.
func (v *View) Close() {
	v.Leave()
	if v.root != nil {
		v.root.editViews(func(views []*View) []*View {
			return slices.DeleteFunc(views, func(w *View) bool { return w == v })
		})
	}
	v.snapshot, v.root = nil, nil
}

// Resolve returns the whole range that holds a. It takes no lock. The range
// may be used whenever the view is entered, until Stamp changes.
func (v *View) Resolve(a Addr) (Range, bool) {
	g := v.root.find(a)
	if g == nil || g.owner.Kind == Registered { // the device may have more of that memory than was lent
		if p, ok := v.root.pageIn(a); ok && p.access.Read&^v.others != 0 {
			p.Writable = p.access.Write&^v.others != 0
			return p.Range, true
		}
	}
	if v.exact && g != nil && g.owner.Kind == Registered && !g.holdsExactly(a) {
		g = v.root.findExactly(a) // a neighbour on the host may be lent too
	}
	if g == nil || g.access.Read&^v.others == 0 || v.exact && !g.holdsExactly(a) {
		return Range{}, false
	}
	r := g.Range
	if v.exact {
		r = g.slice(max(g.Start, g.owner.Addr), min(g.End(), g.owner.exactEnd()))
	}
	r.Writable = g.access.Write&^v.others != 0
	return r, true
}

// Span returns the size bytes at a, if the ranges that hold them follow each other on the host too.
func (v *View) Span(a Addr, size uint64) (bytes []byte, writable, ok bool) {
	r, ok := v.Resolve(a)
	if !ok {
		return nil, false, false
	}
	first, writable := &r.Bytes[a-r.Start], r.Writable
	for uint64(r.End()-a) < size {
		next, ok := v.Resolve(r.End())
		if !ok || next.Start-AddrOf(next.Bytes) != r.Start-AddrOf(r.Bytes) {
			return nil, false, false
		}
		r, writable = next, writable && next.Writable
	}
	return unsafe.Slice(first, size), writable, true
}

// A Stamp tells whether ranges are still good. That of an entered view is never the zero value.
type Stamp struct {
	root   *Root
	number uint64
	others Agents
	exact  bool
}

// Stamp changes, only in Enter, ActFor and SetExact, whenever a range resolved earlier
// may no longer be used. It stays the same across snapshots of one root for as
// long as no access is taken away.
func (v *View) Stamp() Stamp { return Stamp{v.root, v.stamp, v.others, v.exact} }

// Read fills dst from device address a on, across adjacent ranges. It returns
// how many bytes it read before the first that is not mapped.
func (v *View) Read(dst []byte, a Addr) int {
	n := 0
	for n < len(dst) {
		r, ok := v.Resolve(a + Addr(n))
		if !ok {
			break
		}
		n += copy(dst[n:], r.Bytes[a+Addr(n)-r.Start:])
	}
	return n
}

func (v *View) hold(stamp uint64) {
	v.held.Store(stamp)
	if v.wake.Load() != nil {
		wake := v.wake.Swap(nil)
		close(*wake)
	}
}

// await returns once v has been left, or has taken stamp or a later one.
func (v *View) await(stamp uint64) {
	stale := func() bool { held := v.held.Load(); return held != 0 && held < stamp }
	for stale() {
		wake := v.wake.Load()
		if wake == nil {
			wake = new(make(chan struct{}))
			swapped := v.wake.CompareAndSwap(nil, wake)
			if !swapped {
				continue
			}
		}
		if stale() {
			<-*wake
		}
	}
}

// viewSet is the views of a root and of its overlays.
type viewSet struct {
	stamp atomic.Uint64 // stored under viewsMu

	viewsMu sync.Mutex
	views   []*View // replaced, never modified

	pauseMu sync.Mutex  // held throughout a pause
	paused  atomic.Bool // stored under it

	paged pagedMemory
}

func (set *viewSet) editViews(edit func([]*View) []*View) {
	set.viewsMu.Lock()
	defer set.viewsMu.Unlock()
	set.views = edit(slices.Clone(set.views))
}

// synchronize returns once no view can use a range that it resolved before the call.
func (set *viewSet) synchronize() {
	stamp, views := set.restamp()
	for _, v := range views {
		v.await(stamp)
	}
}

// restamp makes each view drop its ranges when it is next entered.
func (set *viewSet) restamp() (stamp uint64, views []*View) {
	set.viewsMu.Lock()
	defer set.viewsMu.Unlock()
	stamp = lastStamp.Add(1)
	set.stamp.Store(stamp)
	return stamp, set.views
}

// pause returns once no view touches memory. None does until resume is called.
func (set *viewSet) pause() (resume func()) {
	set.pauseMu.Lock()
	set.paused.Store(true)
	set.synchronize()
	return func() {
		set.paused.Store(false)
		set.pauseMu.Unlock()
	}
}

func (set *viewSet) awaitResumption() {
	set.pauseMu.Lock()
	defer set.pauseMu.Unlock()
}
