// Package progress shows on a terminal's last line how far a long dispatch, or other work, has got.
//
// A failure to write stops nothing. A dispatch shows only on a terminal.
package progress

import (
	"fmt"
	"math"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/gpu"
)

// OnTerminal returns a function that writes to f, or nil if that is no terminal.
func OnTerminal(f *os.File) func(gpu.Progress) {
	if !isTerminal(f) {
		return nil
	}
	return func(p gpu.Progress) { showLast(f, line(p)) }
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// showLast replaces the last line with some ASCII.
func showLast(f *os.File, text string) {
	const erase, usualWidth = "\r\x1b[K", 80
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil || width < 2 {
		width = usualWidth
	}
	// The cursor goes back to the start, so that the program's own output overwrites the line.
	_, _ = f.WriteString(erase + text[:min(len(text), width-1)] + "\r")
}

func line(p gpu.Progress) string {
	if p.Ended {
		return ""
	}
	name := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, codeobj.Demangle(p.Kernel.Name))
	return fmt.Sprintf("wavetank: %.0f%% after %v, %d of %d workgroups of %s",
		math.Floor(100*float64(p.Finished)/float64(p.Groups)), p.Elapsed.Truncate(time.Second), p.Finished, p.Groups, name)
}
