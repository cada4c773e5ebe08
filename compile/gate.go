package compile

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/optiontable"
)

// admit is the gate: it returns nil only if the compiler is known to accept each back-end option.
func (j *job) admit(ctx context.Context) error {
	if len(j.options.backend) == 0 {
		return nil
	}
	compiler, err := j.findCompiler(ctx)
	if err != nil {
		return err
	}
	table := optiontable.Builtin()
	for _, option := range j.options.backend {
		// This very compiler's answer comes first: a vendor's fork may differ from its version's column.
		answer, known := j.cache.recall(compiler, option)
		if !known {
			var recorded optiontable.Answer
			recorded, known = table.Lookup(option, compiler.LLVM)
			answer = Answer(recorded)
		}
		if !known && j.config.NoMeasure {
			return j.named(&OptionError{Reason: Unmeasured, Option: option, Compiler: compiler})
		}
		if !known {
			answer, err = probe(ctx, compiler, option)
			if err != nil {
				return j.named(err)
			}
			j.cache.remember(compiler, answer)
		}
		if !answer.Accepted {
			return j.named(&OptionError{Reason: NotAccepted, Option: option, Compiler: compiler, Detail: answer.Diagnostic})
		}
	}
	return nil
}

var emptyKernel = Source{
	Name: "an empty kernel", Language: LLVMIR,
	Text: []byte("define amdgpu_kernel void @probe() {\n  ret void\n}\n"),
}

// probe compiles an empty kernel with one option. Only an object means yes,
// since -help ends with status 0; only a complaint about that option means no.
func probe(ctx context.Context, compiler Compiler, option string) (Answer, error) {
	limited, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	w, err := openWorkspace(limited, compiler, target.GFX90A, []Source{emptyKernel})
	if err != nil {
		return Answer{}, err
	}
	defer w.close()
	args := []string{"-O3", "-Wno-override-module", "-mllvm", option}
	object, err := w.read(w.do(step{generate, LLVMIR, w.inputs, args}))
	answer := Answer{Option: option, LLVM: compiler.LLVM, Compiler: compiler.Version}
	if err == nil && bytes.HasPrefix(object, []byte(elf.ELFMAG)) {
		answer.Accepted = true
		return answer, nil
	}
	said := w.log.String()
	if failure, ok := errors.AsType[*Error](err); ok {
		said = failure.Diagnostics
	} else if err != nil && (ctx.Err() != nil || limited.Err() == nil) {
		return Answer{}, err
	}
	name, _, _ := strings.Cut(option, "=")
	for line := range strings.Lines(said) {
		if strings.Contains(line, "Unknown command line argument '"+option+"'") || strings.Contains(line, name+" option: ") {
			answer.Diagnostic = strings.TrimSpace(line)
			return answer, nil
		}
	}
	return Answer{}, &OptionError{Reason: Unclear, Option: option, Compiler: compiler, Detail: firstLines(said)}
}

// A remembered answer is for one exact compiler. Its entry's data is the verdict, and its log the diagnostic.
const (
	answerFormat    = "answer 1"
	verdictAccepted = "accepted"
	verdictRefused  = "refused"
)

func answerKey(compiler Compiler, option string) key {
	return keyOf(answerFormat, compiler.identity(), option)
}

func (c cache) remember(compiler Compiler, a Answer) {
	verdict := verdictRefused
	if a.Accepted {
		verdict = verdictAccepted
	}
	c.put(answerKey(compiler, a.Option), entry{[]byte(verdict), a.Diagnostic})
}

func (c cache) recall(compiler Compiler, option string) (Answer, bool) {
	e, found := c.get(answerKey(compiler, option))
	return Answer{option, compiler.LLVM, string(e.data) == verdictAccepted, e.log, compiler.Version}, found
}
