#include "go_asm.h"
#include "textflag.h"

// func enter(code uintptr, slots unsafe.Pointer, w *wave.Wave) *link
TEXT ·enter(SB), NOSPLIT, $0-32
	MOVQ code+0(FP), DX
	MOVQ slots+8(FP), R15
	MOVQ w+16(FP), R14
	MOVQ const_vectorsOffset(R14), R13
	ADDQ $const_waveBias, R14
	ADDQ $const_vectorsBias, R13
	CALL DX
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET

// BEGIN copies the start at SI. Its stores are as wide as the loads of generated
// code, which would otherwise stall until they had all reached the cache.
#define BEGIN(COPY) \
	COPY(const_startIDs, -const_vectorsBias, R13); \
	COPY(const_startIDs+64, 64-const_vectorsBias, R13); \
	COPY(const_startIDs+128, 128-const_vectorsBias, R13); \
	COPY(const_startIDs+192, 192-const_vectorsBias, R13); \
	COPY(const_startFirst, const_scalarsOffset-const_waveBias, R14); \
	COPY(const_startLast, const_lastScalarsOffset-const_waveBias, R14); \
	COPY(const_startLast+64, const_lastScalarsOffset+64-const_waveBias, R14)
#define COPY256(from, to, base) \
	VMOVUPS (from)(SI), Y0; VMOVUPS Y0, (to)(base); \
	VMOVUPS (from+32)(SI), Y0; VMOVUPS Y0, (to+32)(base)
#define COPY512(from, to, base) VMOVUPS (from)(SI), Z0; VMOVUPS Z0, (to)(base)

// ASSIGN applies a field of the origin at BX.
#define ASSIGN(field) \
	MOVBLZX (field)(BX), CX; \
	MOVL    (field+const_assignedValue)(BX), DX; \
	MOVL    DX, (const_scalarsOffset-const_waveBias)(R14)(CX*4)

// func runLoop(loop *WaveLoop, slots unsafe.Pointer, reserve int64) *link
TEXT ·runLoop(SB), NOSPLIT, $0-32
	MOVQ loop+0(FP), DI
	MOVQ slots+8(FP), R15

round:
	MOVQ $0, WaveLoop_Ahead(DI)
	MOVQ $0, WaveLoop_Last(DI)

wave:
	MOVQ WaveLoop_Waves(DI), R14
	MOVQ WaveLoop_Last(DI), CX
	MOVQ (R14)(CX*8), R14
	MOVQ const_vectorsOffset(R14), R13
	ADDQ $const_waveBias, R14
	ADDQ $const_vectorsBias, R13
	CMPB WaveLoop_Starting(DI), $0
	JEQ  run

	IMUL3Q $const_startSize, WaveLoop_Ahead(DI), SI
	ADDQ   WaveLoop_Starts(DI), SI
	CMPB   WaveLoop_wide(DI), $0
	JEQ    narrow
	BEGIN(COPY512)
	JMP    assign

narrow:
	BEGIN(COPY256)

assign:
	MOVQ WaveLoop_Origin(DI), BX
	ASSIGN(const_originX)
	ASSIGN(const_originY)
	ASSIGN(const_originZ)
	ASSIGN(const_originCU)

run:
	MOVQ $const_pollLimit, const_pollsOffset(R15)
	MOVQ WaveLoop_from(DI), AX
	MOVQ link_code(AX), DX
	CALL DX

	// The first wave shows where the others must stop.
	MOVQ  loop+0(FP), DI
	MOVQ  link_resume(AX), BX
	TESTQ BX, BX
	JEQ   done
	MOVL  (const_arrivalsOffset-const_waveBias)(R14), DX
	MOVQ  WaveLoop_Ahead(DI), CX
	TESTQ CX, CX
	JNE   compare
	MOVQ  BX, WaveLoop_to(DI)
	MOVL  DX, WaveLoop_arrivals(DI)

compare:
	CMPQ BX, WaveLoop_to(DI)
	JNE  done
	CMPL DX, WaveLoop_arrivals(DI)
	JNE  done
	INCQ CX
	CMPQ CX, (WaveLoop_Waves+const_lengthOffset)(DI)
	JEQ  complete
	MOVQ CX, WaveLoop_Ahead(DI)

	// A new wave that has ended leaves its registers, which are in the cache, to the next.
	CMPB link_stop(AX), $const_ended
	JNE  onward
	CMPB WaveLoop_Starting(DI), $0
	JNE  wave

onward:
	MOVQ CX, WaveLoop_Last(DI)
	JMP  wave

complete:
	CMPQ WaveLoop_Rounds(DI), $0
	JLE  done
	MOVQ reserve+16(FP), CX
	CMPQ const_fuelOffset(R15), CX
	JLT  done
	CMPB link_stop(AX), $const_ended
	JEQ  group
	CMPQ link_code(BX), $0
	JEQ  done
	MOVB $0, WaveLoop_Starting(DI)
	JMP  again

group:
	CMPQ WaveLoop_Groups(DI), $0
	JLE  done
	DECQ WaveLoop_Groups(DI)
	MOVQ WaveLoop_Origin(DI), BX
	INCL (const_originX+const_assignedValue)(BX)
	MOVL (const_originCU+const_assignedValue)(BX), CX
	INCL CX
	ANDL const_originCUMask(BX), CX
	MOVL CX, (const_originCU+const_assignedValue)(BX)
	MOVB $1, WaveLoop_Starting(DI)
	MOVQ WaveLoop_entry(DI), BX

again:
	DECQ WaveLoop_Rounds(DI)
	MOVQ BX, WaveLoop_from(DI)
	JMP  round

done:
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET
