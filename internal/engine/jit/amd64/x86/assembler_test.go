package x86

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"
)

// listing returns the text of each instruction, in which @ marks an offset in the image.
func listing(t *testing.T, image Image) (lines []string) {
	t.Helper()
	for pc := 0; pc < image.CodeSize; {
		in, err := x86asm.Decode(image.Bytes[pc:image.CodeSize], 64)
		if err != nil {
			t.Fatal(err)
		}
		pc += in.Len
		words := []string{in.Op.String()}
		if in.Prefix[0] == x86asm.PrefixLOCK {
			words = slices.Insert(words, 0, "LOCK")
		}
		for _, arg := range in.Args {
			if arg != nil {
				words = append(words, argumentText(arg, pc))
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func argumentText(arg x86asm.Arg, nextPC int) string {
	switch arg := arg.(type) {
	case x86asm.Rel:
		return fmt.Sprint("@", nextPC+int(arg))
	case x86asm.Mem:
		if arg.Base == x86asm.RIP || arg.Base == 0 { // x86asm leaves RIP out of an EVEX operand
			return fmt.Sprint("[@", nextPC+int(int32(arg.Disp)), "]")
		}
		return fmt.Sprint("[", arg.Base, "]")
	}
	return arg.String()
}

func wantListing(t *testing.T, image Image, want ...string) {
	t.Helper()
	if got := listing(t, image); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestControlFlow(t *testing.T) {
	var a Assembler
	top, end := a.Here(), a.NewLabel()
	a.JumpIf(Below, end)            // 6 bytes
	a.Jump(top)                     // 5
	a.Emit(LEA, RAX, top.Address()) // 7
	a.Bind(end)
	a.Lock()
	a.Emit(XADD, At(R13, 0), RAX)
	a.JumpTo(R10)
	a.JumpTo(At(R15, 0))
	a.Return()
	wantListing(t, a.Finish(), "JB @18", "JMP @0", "LEA RAX [@0]", "LOCK XADD [R13] RAX", "JMP R10", "JMP [R15]", "RET")
}

func TestConditions(t *testing.T) {
	for c, suffix := range map[Condition]string{
		Below: "B", AboveEqual: "AE", Equal: "E", NotEqual: "NE", Less: "L", LessEqual: "LE",
		Less.Not(): "GE", LessEqual.Not(): "G",
	} {
		var a Assembler
		a.JumpIf(c, a.Here())
		a.SetIf(c, RSI)
		a.MoveIf(c, R8, At(R12, 0))
		a.MoveIf(c, RCX.Sized(4), R9.Sized(4))
		wantListing(t, a.Finish(), "J"+suffix+" @0", "SET"+suffix+" SIB", "CMOV"+suffix+" R8 [R12]", "CMOV"+suffix+" ECX R9L")
	}
}

func TestSetTakesTheShorterForm(t *testing.T) {
	var a Assembler
	a.Set(RCX, 1<<32-1)
	a.Set(R10, 0)
	a.Set(RDX, 1<<32)
	a.Set(R9, 1<<40+5)
	wantListing(t, a.Finish(), "MOV ECX -0x1", "MOV R10L 0x0", "MOV RDX 0x100000000", "MOV R9 0x10000000005")
}

func TestConstantsAreSharedAndAligned(t *testing.T) {
	var a Assembler
	vector, odd := bytes.Repeat([]byte{7}, 64), bytes.Repeat([]byte{9}, 13)
	a.Emit(VPCMPUD, K(1), VectorRegister(20, 64), a.Constant([]byte("word")).Sized(4).Broadcast(), Imm(1))
	a.Emit(LEA, RAX, a.Constant(vector).Plus(8))
	a.Emit(LEA, RAX, a.Constant(odd))
	a.Emit(CMP, a.Constant([]byte("word")).Sized(4), Imm(1000))
	image := a.Finish()
	wantListing(t, image, "VPCMPUD K1 Z20 [@144] 0x1", "LEA RAX [@72]", "LEA RAX [@128]", "CMP [@144] 0x3e8")
	if want := slices.Concat(vector, odd, []byte("\xcc\xcc\xccword")); !bytes.Equal(image.Bytes[64:], want) {
		t.Errorf("the constants are % x, want % x", image.Bytes[64:], want)
	}
}

// A label and a gap may share an offset. The order in which they were made then decides.
func TestInsertingMovesLabelsAndTheirUses(t *testing.T) {
	var a Assembler
	for range 2 { // the second round reuses the storage
		a.Reset()
		end := a.NewLabel()
		a.Jump(end) // at 0
		before := a.Here()
		first := a.NewGap() // at 5
		after := a.Here()
		a.NewGap()
		a.Jump(before)                               // at 8
		a.Emit(LEA, RAX, a.Constant([]byte("word"))) // at 13
		second, third := a.NewGap(), a.NewGap()      // at 20 and 26
		a.Bind(end)
		a.Insert(third, KMOVW, At(RBX, 0), K(2))
		a.Insert(first, MOV, At(RBX, 0), RCX)
		a.JumpIf(Equal, after) // at 30
		a.Insert(second, VMOVUPS, At(RBX, 0).Sized(64), VectorRegister(17, 64))

		wantListing(t, a.Finish(),
			"JMP @30", "MOV [RBX] RCX", "JMP @5", "LEA RAX [@36]", "VMOVUPS [RBX] Z17", "KMOVW [RBX] K2", "JE @8")
		if got := a.Offset(end); got != 30 {
			t.Errorf("the last label is at %d, want 30", got)
		}
	}
}

func TestAlignPadsWithNoOps(t *testing.T) {
	const insertedBytes = 3
	for returns := range 33 {
		var a Assembler
		gap := a.NewGap()
		for range returns {
			a.Return()
		}
		a.Align()
		a.Jump(a.Here())
		a.Insert(gap, MOV, RAX, RCX)

		used := insertedBytes + returns
		aligned := (used + 15) / 16 * 16
		lines := listing(t, a.Finish())
		padding, last := lines[1+returns:len(lines)-1], lines[len(lines)-1]
		if want := fmt.Sprint("JMP @", aligned); last != want {
			t.Errorf("after %d bytes, the loop is %s, want %s", used, last, want)
		}
		doesSomething := func(line string) bool { return !strings.HasPrefix(line, "NOP") }
		if len(padding) != (aligned-used+7)/8 || slices.ContainsFunc(padding, doesSomething) {
			t.Errorf("after %d bytes, the padding is %q", used, padding)
		}
	}
}

func TestMisusePanics(t *testing.T) {
	for want, misuse := range map[string]func(*Assembler){
		"a label was never bound":              func(a *Assembler) { a.Jump(a.NewLabel()) },
		"wrong number of operands for ADD":     func(a *Assembler) { a.Emit(ADD, RAX) },
		"the displacement is out of range":     func(a *Assembler) { a.Emit(MOV, RAX, At(RAX, 1<<30).Plus(1<<30)) },
		"the address has no room for an index": func(a *Assembler) { a.Here().Address().Indexed(RAX, 0) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := recover(); got != "x86: "+want {
					t.Errorf("the panic is %v", got)
				}
			}()
			var a Assembler
			misuse(&a)
			a.Finish()
		})
	}
}
