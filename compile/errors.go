package compile

import (
	"errors"
	"fmt"
	"strings"
)

// ErrNoCompiler is wrapped when no compiler is installed, or the pinned one does not exist.
var ErrNoCompiler = errors.New("no compiler")

// Error is a build that the compiler did not finish.
type Error struct {
	Sources     []string // their names
	Compiler    Compiler
	Diagnostics string // as it printed them
}

func (e *Error) Error() string {
	return fmt.Sprintf("cannot compile %s with %v:\n%s", abridged(e.Sources), e.Compiler, e.Diagnostics)
}

// VersionError is a compiler that does not say which LLVM it is, so that nothing is known of its options.
type VersionError struct {
	Path   string
	Output string // what it said instead
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("cannot read the version of %s: name a clang, or a libamd_comgr.so\n%s", e.Path, e.Output)
}

// Reason is why an option was refused.
type Reason int

// The reasons.
const (
	Malformed   Reason = iota + 1 // no compiler was asked: the list cannot be read, or has no place in this build
	NotAccepted                   // the compiler does not know the option, or dislikes its value
	Unmeasured                    // no answer is recorded, and [Config.NoMeasure] is set
	Unclear                       // the compiler neither made an object nor named the option, as with -help
)

// OptionError is the refusal of an option. No option is ever dropped instead.
type OptionError struct {
	Reason   Reason
	Option   string   // for the back end, without its -mllvm
	Kernel   string   // that asked for it; or else the sources' kernels, or their names, joined by commas
	Compiler Compiler // zero if Reason is Malformed
	Detail   string   // the compiler's diagnostic, or what is wrong with the list
}

func (e *OptionError) Error() string {
	var text strings.Builder
	if e.Kernel != "" {
		fmt.Fprintf(&text, "cannot compile %s: ", e.Kernel)
	}
	switch e.Reason {
	case NotAccepted:
		fmt.Fprintf(&text, "%v does not accept -mllvm %s: "+
			"choose a compiler that does ('wavetank options' may show one), or stop asking for it\n%s",
			e.Compiler, e.Option, e.Detail)
	case Unmeasured:
		fmt.Fprintf(&text, "it is not known whether %v accepts -mllvm %s: run\n"+
			"  wavetank options measure --compiler %s -- -mllvm %s",
			e.Compiler, e.Option, shellWord(e.Compiler.Path), shellWord(e.Option))
	case Unclear:
		fmt.Fprintf(&text, "%v makes no object of an empty kernel with -mllvm %s: leave the option out\n%s",
			e.Compiler, e.Option, e.Detail)
	default:
		fmt.Fprintf(&text, "option %.100q %s", e.Option, e.Detail)
	}
	return strings.TrimSpace(text.String())
}

func malformed(option, format string, args ...any) error {
	return &OptionError{Reason: Malformed, Option: option, Detail: fmt.Sprintf(format, args...)}
}

func shellWord(s string) string {
	if !strings.ContainsAny(s, " \t\n'\"\\$`&|;<>()*?[]{}#~!") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// abridged lists the first few names.
func abridged(names []string) string {
	const shown = 4
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// firstLines shortens output that may be all of a --help.
func firstLines(text string) string {
	const shown = 5
	lines := strings.SplitN(strings.TrimSpace(text), "\n", shown+1)
	return fmt.Sprintf("%.1000s", strings.Join(lines[:min(shown, len(lines))], "\n"))
}
