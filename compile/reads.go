package compile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// What the driver, the linker and the assembler read.

// A command is one that clang's driver would run, without the names that differ from one run to the next.
type command struct {
	tool string
	args []string
}

// listCommands asks clang's driver what it would do with some arguments. It may run beside other methods.
func (w *workspace) listCommands(args []string) (commands []command, err error) {
	said, err := execute(w.ctx, w.dir, w.compiler.Path, append([]string{"-###"}, args...)...)
	if err != nil {
		return nil, err
	}
	temporary := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(w.dir, "?")) + `[^,]*`)
	for line := range strings.Lines(said) {
		words, closed := splitResponse(line)
		if !strings.HasPrefix(line, ` "`) {
			continue
		} else if !closed {
			return nil, fmt.Errorf("cannot read the command %s", line)
		}
		c := command{tool: words[0]}
		for _, word := range words[1:] {
			if !strings.Contains(word, "-compilation-dir=") { // it is there even when nothing records it
				c.args = append(c.args, temporary.ReplaceAllLiteralString(word, "<wavetank>"))
			}
		}
		commands = append(commands, c)
	}
	if len(commands) == 0 {
		return nil, fmt.Errorf("%v lists no commands", w.compiler)
	}
	return commands, nil
}

// linkedOnly reports whether lld's dependency file names no more than some number of inputs.
func linkedOnly(inputs int, dependencyFile string) bool {
	rules, err := atomicfile.Read(dependencyFile, maxSourceSize)
	// Each input has a rule of its own, which is empty.
	return err == nil && bytes.Count(rules, []byte(":\n")) == inputs
}

var (
	literalJoint     = regexp.MustCompile(`"(?:\s|\n# \d.*)*"`)
	includeDirective = regexp.MustCompile(`\.(?i:incbin\b|include[\s\\"])`)
)

// assemblerMayInclude reports whether source or preprocessed text may make the assembler read a file.
// The assembler does not tell, and the file's name may come from a macro.
func assemblerMayInclude(text []byte) bool {
	if (Source{Text: text}).isBitcode() {
		return slices.ContainsFunc([]string{".incbin", ".include", ".INCBIN", ".INCLUDE"}, func(directive string) bool {
			return countInBitcode(text, directive) > 0
		})
	}
	return includeDirective.Match(literalJoint.ReplaceAll(text, nil))
}
