// Package llvmmc asks LLVM to read and write single instructions, in batches.
// It is the source of the opcode tables and the oracle of the decoder's tests.
//
// Each question gets one answer, in order, which is empty where LLVM refuses it.
package llvmmc

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Tool is the program that this package runs.
const Tool = "llvm-mc-22"

// A marker follows each question, since one that is refused leaves no output.
const (
	markerCode = "[a17d80bf]"
	markerText = "s_nop 0x7da1"
)

// Disassemble returns the text of the instruction at the start of each piece of
// code, or "" where LLVM finds none or crashes. Each crash costs a search: LLVM does
// so on a literal where none may be, and on an SDWA selector of 7, even if that is
// in what follows a short instruction.
func Disassemble(gpu *target.GPU, codes [][]byte) ([]string, error) {
	var in []byte
	for _, code := range codes {
		// LLVM reads on after a short instruction, and crashes if the next lacks its literal.
		in = fmt.Appendf(in, "[%x0000000000000000]\n%s\n", code, markerCode)
	}
	texts, err := run(gpu, in, len(codes), "-disassemble", "-hex")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Exited() {
		return texts, err
	}
	rest := codes[len(texts):]
	if len(rest) == 1 {
		return append(texts, ""), nil
	}
	const buffered = 256 // about how many answers a crash loses
	n := min(buffered, len(rest)/2)
	near, err := Disassemble(gpu, rest[:n])
	if err != nil {
		return nil, err
	}
	far, err := Disassemble(gpu, rest[n:])
	return slices.Concat(texts, near, far), err
}

// Words returns words as code, as much of each as an instruction can be long.
func Words(gpu *target.GPU, words ...layout.Word) [][]byte {
	size := 12
	if gpu.Generation == target.GFX9 {
		size = 8
	}
	codes := make([][]byte, len(words))
	for i, word := range words {
		codes[i] = word.Bytes()[:size]
	}
	return codes
}

// Attributes returns the features that LLVM's tools must be told of.
func Attributes(gpu *target.GPU) string {
	features := fmt.Sprint("+wavefrontsize", gpu.Lanes)
	if gpu.Has(target.True16) {
		features += ",+real-true16"
	}
	return features
}

// Valid reports whether text is an instruction that LLVM has no complaint about.
func Valid(text string) bool { return text != "" && !strings.Contains(text, "/*") }

// Assemble returns the code of each instruction, which is empty where LLVM refuses it.
func Assemble(gpu *target.GPU, texts []string) ([][]byte, error) {
	var in []byte
	for _, text := range texts {
		in = fmt.Appendf(in, "%s\n%s\n", text, markerText)
	}
	lines, err := run(gpu, in, len(texts), "-show-encoding")
	if err != nil {
		return nil, err
	}
	digits := strings.NewReplacer("0x", "", ",", "", "]", "")
	codes := make([][]byte, len(lines))
	for i, line := range lines {
		_, list, _ := strings.Cut(line, "; encoding: [")
		codes[i], err = hex.DecodeString(digits.Replace(list))
		if err != nil {
			return nil, fmt.Errorf("%s: reading %q: %w", Tool, line, err)
		}
	}
	return codes, nil
}

// run returns the first line of the answer to each of n questions.
func run(gpu *target.GPU, in []byte, n int, args ...string) ([]string, error) {
	args = append(args, "-no-warn", "-triple=amdgcn-amd-amdhsa", "-mcpu="+gpu.Name, "-mattr="+Attributes(gpu))
	cmd := exec.Command(Tool, args...)
	cmd.Stdin = bytes.NewReader(in)
	cmd.Env = append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	// The status is 1 if anything is refused, so only the output shows success.
	out, err := cmd.Output()
	var answers []string
	answer := ""
	for line := range strings.Lines(string(out)) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, markerText):
			answers = append(answers, answer)
			answer = ""
		case answer == "" && !strings.HasPrefix(line, "."):
			answer = line
		}
	}
	if len(answers) != n {
		return answers, fmt.Errorf("%s gave %d of %d answers: %w", Tool, len(answers), n, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	return answers, nil
}
