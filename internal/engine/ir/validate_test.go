package ir

import (
	"strings"
	"testing"
)

func TestValidateNamesWhatIsBroken(t *testing.T) {
	if err := sample().Validate(); err != nil {
		t.Fatal(err)
	}
	for want, breakIt := range map[string]func(in *Instruction){
		"node 0 is not": func(in *Instruction) { in.Nodes = nil },
		"%3 (pack): the argument %3 is not an ea": func(in *Instruction) { in.Nodes[3].Args[1] = 3 },
		"the argument %-1 is not an earlier":      func(in *Instruction) { in.Nodes[3].Args[1] = -1 },
		"the argument %5 has no value":            func(in *Instruction) { in.Nodes[8].Args[2] = 5 },
		"cannot make b32 from [b32 b64 void]":     func(in *Instruction) { in.Nodes[8].Args[1] = 3 },
		"(op(200)): it cannot make":               func(in *Instruction) { in.Nodes[8].Op = 200 },
		"Operand must be b64":                     func(in *Instruction) { in.Nodes[4].Operand = B32 },
		"Varying must be true":                    func(in *Instruction) { in.Nodes[8].Varying = false },
		"Varying must be false":                   func(in *Instruction) { in.Nodes[10].Varying = true },
		"the argument %8 is not uniform":          func(in *Instruction) { in.Nodes[10].Args[1] = 8 },
		"the argument %0 is not an access":        func(in *Instruction) { in.Nodes[6].Args[0] = 0 },
		"(const): the immediate":                  func(in *Instruction) { in.Nodes[2].Imm = 1 << 32 },
		"(result): the immediate":                 func(in *Instruction) { in.Nodes[6].Imm = 1 },
		"(fadd): the immediate":                   func(in *Instruction) { in.Nodes[8].Imm = 4 },
		"(require): the immediate":                func(in *Instruction) { in.Reasons = nil },
		"(access): the immediate":                 func(in *Instruction) { in.Accesses = nil },
		"access 0, but the next is 1":             func(in *Instruction) { in.Nodes[9].Imm = 0 },
		"no node performs access 2":               func(in *Instruction) { in.Accesses = append(in.Accesses, Access{}) },
		"not marked as used":                      func(in *Instruction) { in.Accesses[0].Used = false },
		"no load of space(3) memory":              func(in *Instruction) { in.Accesses[0].Space = 3 },
		"no load has 3 bytes":                     func(in *Instruction) { in.Accesses[0].Size = 3 },
		"the address, %1, is b32 and not b64":     func(in *Instruction) { in.Accesses[0].Addr = 1 },
		"the data, %10, is not an earlier":        func(in *Instruction) { in.Accesses[1].Data[0] = 10 },
		"Uniform must be false":                   func(in *Instruction) { in.Accesses[0].Uniform = true },
		"atomic.update has an update":             func(in *Instruction) { in.Accesses[1].Update = nil },
		"no parameter 2":                          func(in *Instruction) { in.Accesses[1].Update.Nodes[2].Imm = 2 },
		"not lanewise":                            func(in *Instruction) { in.Accesses[1].Update.Nodes[3].Op = OpShuffle },
		"the result of its update":                func(in *Instruction) { in.Accesses[1].Update.Result = 4 },
		"write 0: the mask, %0":                   func(in *Instruction) { in.Writes[0].Mask = 0 },
		"write 1: the value, %8, is not uniform":  func(in *Instruction) { in.Writes[1].Value = 8 },
		"write 1: the index, %99":                 func(in *Instruction) { in.Writes[1].Index = 99 },
		"takes no mask":                           func(in *Instruction) { in.Writes[1].Mask = 4 },
		"the condition, %4, is not uniform":       func(in *Instruction) { in.Taken = 4 },
		"the target, %0":                          func(in *Instruction) { in.Target = 0 },
		"the payload, %3, is b64":                 func(in *Instruction) { in.Payload = 3 },
		"barrier takes no payload":                func(in *Instruction) { in.Event = Barrier },
		"no event(9)":                             func(in *Instruction) { in.Event = 9 },
	} {
		in := sample()
		breakIt(in)
		text := in.String() // which must not panic
		if err := in.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for\n%s", err, want, text)
		}
	}
}
