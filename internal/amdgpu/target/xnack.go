package target

// XNACK says whether a GPU retries an access after a page fault, which lets its kernels use any memory of the process.
type XNACK uint8

// The settings.
const (
	XNACKUnset XNACK = iota // it is off, unless HSA_XNACK turns it on
	XNACKOff
	XNACKOn
)

// String returns the setting as a target id ends in it.
func (x XNACK) String() string { return [...]string{XNACKOff: ":xnack-", XNACKOn: ":xnack+"}[x] }

type xnackChoice struct {
	name    string
	setting XNACK
}

var withXNACK = func() map[xnackChoice]*GPU {
	all := map[xnackChoice]*GPU{}
	for _, g := range All() {
		if !g.Has(SRAMECC) { // the same processors have both
			continue
		}
		for _, setting := range []XNACK{XNACKOff, XNACKOn} {
			set := *g
			set.XNACK = setting
			all[xnackChoice{g.Name, setting}] = &set
		}
	}
	return all
}()

// Devices lists all that code can run on: the processors, and then those that can have XNACK with it on.
func Devices() []*GPU {
	devices := All()
	for _, g := range All() {
		if on := g.WithXNACK(XNACKOn); on != g {
			devices = append(devices, on)
		}
	}
	return devices
}

// WithXNACK returns the processor with a setting. One that has its setting already, or can have none, stays as it is.
func (g *GPU) WithXNACK(setting XNACK) *GPU {
	if set := withXNACK[xnackChoice{g.Name, setting}]; set != nil && g.XNACK == XNACKUnset {
		return set
	}
	return g
}

// Spelling returns the name that chooses g with its setting.
func (g *GPU) Spelling() string { return g.Name + g.XNACK.String() }
