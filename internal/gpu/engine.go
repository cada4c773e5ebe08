package gpu

import "github.com/wavetank/wavetank/internal/engine"

// Engines lists the engines that this host can run, the fastest first.
func Engines() []engine.Kind { return engine.Available() }
