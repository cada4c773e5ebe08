package isa

// String returns the instruction in LLVM's assembly syntax.
func (in Inst) String() string { return in.Op.Mnemonic }
