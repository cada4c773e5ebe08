#include "textflag.h"

#define MOVE(at, through) VMOVUPS at(SI), through; VMOVUPS through, at(DI)

// func copy256(to, from *Register)
TEXT ·copy256(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVE(0, Y0); MOVE(32, Y0); MOVE(64, Y0); MOVE(96, Y0)
	MOVE(128, Y0); MOVE(160, Y0); MOVE(192, Y0); MOVE(224, Y0)
	VZEROUPPER
	RET

// func copy512(to, from *Register)
TEXT ·copy512(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVE(0, Z16); MOVE(64, Z16); MOVE(128, Z16); MOVE(192, Z16)
	RET
