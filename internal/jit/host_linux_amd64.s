#include "go_asm.h"
#include "textflag.h"

// func enter(code uintptr, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link
TEXT ·enter(SB), NOSPLIT, $0-40
	MOVQ code+0(FP), DX
	MOVQ slots+8(FP), R15
	MOVQ w+16(FP), R14
	MOVQ vectors+24(FP), R13
	ADDQ $const_waveBias, R14
	ADDQ $const_vectorsBias, R13
	CALL DX
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET
