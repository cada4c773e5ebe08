package main

import (
	"fmt"

	"github.com/ebitengine/purego"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/run/exit"
)

// Under a limit from ulimit, any growth of Go's heap or any new thread can be fatal, so this comes before all else.
func init() {
	if _, limited := hostmem.Reserve(); !limited {
		return
	}
	shareMallocArena()
	if err := hostmem.CheckStart(); err != nil {
		exit.Report(fmt.Errorf("cannot start: %w", err)).Repeat()
	}
}

// shareMallocArena stops the C library, whose threads the command uses, from taking 64 MiB of addresses for each.
func shareMallocArena() {
	arenaMax := -8 // M_ARENA_MAX
	if mallopt, err := purego.Dlsym(purego.RTLD_DEFAULT, "mallopt"); err == nil {
		purego.SyscallN(mallopt, uintptr(arenaMax), 1)
	}
}
