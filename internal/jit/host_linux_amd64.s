#include "go_asm.h"
#include "textflag.h"

// The stores are as wide as the loads of generated code, which would otherwise
// stall until they had all reached the cache.
#define COPY256(from, to, base) \
	VMOVUPS (from)(SI), Y0; VMOVUPS Y0, (to)(base); \
	VMOVUPS (from+32)(SI), Y0; VMOVUPS Y0, (to+32)(base)
#define COPY512(from, to, base) VMOVUPS (from)(SI), Z0; VMOVUPS Z0, (to)(base)

#define ASSIGN(i) \
	MOVBLZX (i*const_assignmentSize)(BX), CX; \
	MOVL    (i*const_assignmentSize+const_assignedValue)(BX), DX; \
	MOVL    DX, (const_scalarsOffset-const_waveBias)(R14)(CX*4)

#define RELAY(COPY) \
	MOVQ slots+8(FP), R15; \
	MOVQ w+16(FP), R14; \
	MOVQ vectors+24(FP), R13; \
	ADDQ $const_waveBias, R14; \
	ADDQ $const_vectorsBias, R13; \
	MOVQ r+0(FP), DI; \
start: \
	MOVQ  relay_started(DI), CX; \
	IMUL3Q $const_startSize, CX, SI; \
	ADDQ  relay_seats(DI), SI; \
	INCQ  CX; \
	MOVQ  CX, relay_started(DI); \
	COPY(const_startIDs, -const_vectorsBias, R13); \
	COPY(const_startIDs+64, 64-const_vectorsBias, R13); \
	COPY(const_startIDs+128, 128-const_vectorsBias, R13); \
	COPY(const_startIDs+192, 192-const_vectorsBias, R13); \
	COPY(const_startFirst, const_scalarsOffset-const_waveBias, R14); \
	COPY(const_startLast, const_lastScalarsOffset-const_waveBias, R14); \
	COPY(const_startLast+64, const_lastScalarsOffset+64-const_waveBias, R14); \
	MOVQ relay_origin(DI), BX; \
	ASSIGN(0); ASSIGN(1); ASSIGN(2); ASSIGN(3); \
	MOVQ $const_pollLimit, const_pollsOffset(R15); \
	MOVQ relay_code(DI), DX; \
	CALL DX; \
	MOVQ r+0(FP), DI; \
	CMPB link_stop(AX), $const_ended; \
	JNE  done; \
	MOVQ relay_started(DI), CX; \
	CMPQ CX, (relay_seats+const_lengthOffset)(DI); \
	JLT  start; \
done: \
	VZEROUPPER; \
	MOVQ AX, ret+32(FP); \
	RET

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

// func relay256(r *relay, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link
TEXT ·relay256(SB), NOSPLIT, $0-40
	RELAY(COPY256)

// func relay512(r *relay, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link
TEXT ·relay512(SB), NOSPLIT, $0-40
	RELAY(COPY512)
