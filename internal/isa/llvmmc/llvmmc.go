// Package llvmmc asks LLVM to read and write single instructions, in batches.
// It is the source of the opcode tables and the oracle of the decoder's tests.
package llvmmc

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os/exec"
	"strings"
)

// Tool is the program that this package runs.
const Tool = "llvm-mc-22"

// A marker follows each question, since one that is refused leaves no output.
const (
	markerCode = "[a17d81bf]"
	markerText = "s_endpgm 32161"
)

// Disassemble returns the text of the instruction at the start of each
// piece of code, or "" where LLVM finds none. LLVM crashes on a literal
// in a 64-bit encoding, and on an SDWA selector of 7, even if that is in what
// follows a short instruction.
func Disassemble(processor string, codes [][]byte) ([]string, error) {
	var in []byte
	for _, code := range codes {
		// LLVM reads on after a short instruction, and crashes if the next lacks its literal.
		in = fmt.Appendf(in, "[%x00000000]\n%s\n", code, markerCode)
	}
	return run(processor, in, len(codes), "-disassemble", "-hex")
}

// Words returns little-endian words as code.
func Words(words ...uint64) [][]byte {
	codes := make([][]byte, len(words))
	for i, word := range words {
		codes[i] = binary.LittleEndian.AppendUint64(nil, word)
	}
	return codes
}

// Valid reports whether text is an instruction that LLVM has no complaint about.
func Valid(text string) bool { return text != "" && !strings.Contains(text, "/*") }

// Assemble returns the code of each instruction, which is empty where LLVM refuses it.
func Assemble(processor string, texts []string) ([][]byte, error) {
	var in []byte
	for _, text := range texts {
		in = fmt.Appendf(in, "%s\n%s\n", text, markerText)
	}
	lines, err := run(processor, in, len(texts), "-show-encoding")
	if err != nil {
		return nil, err
	}
	digits := strings.NewReplacer("0x", "", ",", "", "]", "")
	codes := make([][]byte, len(lines))
	for i, line := range lines {
		_, list, _ := strings.Cut(line, "; encoding: [")
		if codes[i], err = hex.DecodeString(digits.Replace(list)); err != nil {
			return nil, fmt.Errorf("%s: reading %q: %w", Tool, line, err)
		}
	}
	return codes, nil
}

// run returns the first line of the answer to each of n questions.
func run(processor string, in []byte, n int, args ...string) ([]string, error) {
	cmd := exec.Command(Tool, append(args, "-no-warn", "-triple=amdgcn-amd-amdhsa", "-mcpu="+processor)...)
	cmd.Stdin = bytes.NewReader(in)
	// The status is 1 if anything is refused, so only the output shows success.
	out, err := cmd.Output()
	var answers []string
	answer := ""
	for line := range strings.Lines(string(out)) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, markerText):
			answers, answer = append(answers, answer), ""
		case answer == "" && !strings.HasPrefix(line, "."):
			answer = line
		}
	}
	if len(answers) != n {
		return nil, fmt.Errorf("%s gave %d of %d answers: %w", Tool, len(answers), n, err)
	}
	return answers, nil
}
