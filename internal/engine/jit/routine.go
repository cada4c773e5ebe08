package jit

import (
	"sync"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
)

// routines holds the code for each kind of matrix product, as a [backend.Code] by [routineKey].
// Each translation that needs one carries its own copy, and so depends on no other code.
var routines sync.Map

type routineKey struct {
	product *ir.Product
	target  Target
	lanes   int
}

// routinesFor returns those of some products, unless one needs too much room.
func (c *compiler) routinesFor(products []*ir.Product, p *Program) (all []backend.Code, fit bool) {
	for _, product := range products {
		key := routineKey{product, p.target, p.config.Lanes}
		known, ok := routines.Load(key)
		if !ok {
			c.lowerer.Routine(&c.host, product, key.lanes, p.target.Target())
			c.placer.Place(&c.host)
			c.show(p, Routine, &c.host)
			code, fits := c.emitter.Compile(&c.host, &c.placer.Order)
			if !fits {
				return nil, false
			}
			c.show(p, Routine, disassembly{c.emitter, code})
			// A constant is aligned as far as its size is.
			code.Bytes = appendAligned(nil, code.Bytes)
			known, _ = routines.LoadOrStore(key, code)
		}
		all = append(all, known.(backend.Code))
	}
	return all, true
}
