#include "textflag.h"

// func enter(code uintptr, frame, vectors, wave unsafe.Pointer, fuel int64) (exit uint32, left int64)
TEXT ·enter(SB), NOSPLIT, $0-56
	MOVQ code+0(FP), DX
	MOVQ frame+8(FP), R15
	MOVQ vectors+16(FP), R13
	MOVQ wave+24(FP), R14
	MOVQ fuel+32(FP), R12
	CALL DX
	VZEROUPPER
	MOVL AX, exit+40(FP)
	MOVQ R12, left+48(FP)
	RET
