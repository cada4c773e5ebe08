// Package compile turns GPU source into code objects.
package compile

import (
	"context"
	"errors"
)

// Config says how to compile. Its zero value is ready to use.
type Config struct {
	GPU      string   // a processor or a card, as in "gfx942" or "mi300x"; gfx90a if empty
	Compiler string   // the clang or COMGR library to use; found if empty
	Options  []string // for the compiler, as clang spells them
}

// Build compiles and links sources into one bare code object.
func Build(ctx context.Context, c Config, sources ...Source) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
