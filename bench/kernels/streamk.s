// c = alpha * a * b + beta * c, for row-major f32 matrices, written in the idioms of AMD's own GEMM kernels.
//
//   clang -target amdgcn-amd-amdhsa -mcpu=GPU -mcode-object-version=4 streamk.s    (gfx90a, gfx942 or gfx950)
//
//   streamk(a, b, c, partials, flags, m, n, k, lda, ldb, ldc, alpha, beta, groups)
//
// Launch `groups` workgroups of 256 work-items; any number will do. For each, `partials` has 64 KiB and `flags` has a
// zero word, which the kernel leaves zero. If beta is zero, c is not read. Leading dimensions are below 2^22, and
// there are fewer than 2^31 steps.
//
// A step adds 16 terms to a 128x128 tile of c. Stream-K lines up the steps of all tiles, and deals them out evenly, so
// a workgroup's share may begin or end inside a tile. Whoever takes a tile's first step owns it. The others, which
// have higher numbers, publish their partial sums for the owner to add. They do so before they wait for anyone.

.set TILE, 128
.set DEPTH, 16
.set PARTIAL_BYTES, TILE * TILE * 4

// LDS has two stages, each with a step's part of a and then of b. Padding spreads a's rows over the banks.
.set A_PITCH, (DEPTH + 4) * 4
.set B_PITCH, TILE * 4
.set B_START, TILE * A_PITCH
.set STAGE, B_START + DEPTH * B_PITCH

.set OFF, 0x80000000    // an offset beyond any buffer: the lane loads zero, and stores nothing
.set RAW, 0x00020000    // the last word of a raw buffer's descriptor

// Registers

.macro registers name, count=1
    .set \name, next
    .set next, next + \count
.endm

.set next, 0
    registers sKernarg, 2
    registers sGroup
    registers sWave
    .irp pointer, sA, sB, sC, sPartials, sFlags     // the arguments, in order
        registers \pointer, 2
    .endr
    .irp word, sM, sN, sK, sPitchA, sPitchB, sPitchC, sAlpha, sBeta, sGroups
        registers \word
    .endr
    registers sFlip                 // from this stage of LDS to the other
    .irp buffer, sBufferA, sBufferB, sBufferC, sBufferPartial, sTemp
        registers \buffer, 4
    .endr
    registers sAcross               // tiles in a row of c
    registers sSteps                // of a tile
    registers sShare                // steps for each workgroup,
    registers sExtra                // and how many workgroups take one more
    registers sNext                 // this workgroup's next step,
    registers sEnd                  // and the end of its share
    registers sFirst                // its first step within this tile
    registers sLeft                 // steps that it has yet to take there
    registers sMissing              // steps of this tile that it leaves to others
    registers sPeer
    registers sRow                  // where the tile starts,
    registers sColumn
    registers sRows                 // and how much of it lies within c
    registers sColumns
    registers sTerms                // yet to be fetched, up to k
.set SGPRS, next

.set next, 0
    registers vItem
    registers vOff
    registers vRowA                 // where in a step this work-item fetches
    registers vTermA
    registers vRowB
    registers vColumnB
    registers vRowC                 // where in a tile its first sum lies
    registers vColumnC
    registers vFetchA, 2            // offsets into buffers
    registers vFetchB, 2
    .irp address, vWriteA, vWriteB, vReadA, vReadB  // in LDS
        registers \address
    .endr
    registers vNextA, 8             // the next step, on its way to LDS
    registers vNextB, 8
    registers vFactorA, 16          // this step, on its way to the matrix core
    registers vFactorB, 16
    registers vTemp, 16
.set VGPRS, next
.set vSum, vFactorA                 // after the last step
.set vOld, vFactorB

// A wave sums four 32x32 blocks, 64 rows and 64 columns apart, in 16 AGPRs each.
.set AGPRS, 64

// Idioms

.macro far_branch label
    s_getpc_b64 s[sTemp:sTemp+1]
.Lfrom\@:
    s_mov_b32 s[sTemp+2], \label - .Lfrom\@
    s_ashr_i32 s[sTemp+3], s[sTemp+2], 31
    s_add_u32 s[sTemp], s[sTemp], s[sTemp+2]
    s_addc_u32 s[sTemp+1], s[sTemp+1], s[sTemp+3]
    s_setpc_b64 s[sTemp:sTemp+1]
.endm

// A reciprocal that errs low and one round of Newton's method leave the quotient at most 2 short.
.macro divide quotient, remainder, x, y
    v_cvt_f32_u32 v[vTemp], s[\y]
    v_rcp_iflag_f32 v[vTemp], v[vTemp]
    s_nop 0                                     // before a transcendental's result is used
    v_mul_f32 v[vTemp], 0x4f7ffffe, v[vTemp]    // just below 2^32
    v_cvt_u32_f32 v[vTemp], v[vTemp]
    s_nop 0                                     // before a lane of a new result is read
    v_readfirstlane_b32 s[sTemp], v[vTemp]
    s_sub_u32 s[sTemp+1], 0, s[\y]
    s_mul_i32 s[sTemp+1], s[sTemp+1], s[sTemp]
    s_mul_hi_u32 s[sTemp+1], s[sTemp+1], s[sTemp]
    s_add_u32 s[sTemp], s[sTemp], s[sTemp+1]
    s_mul_hi_u32 s[sTemp], s[sTemp], s[\x]
    s_mul_i32 s[sTemp+1], s[sTemp], s[\y]
    s_sub_u32 s[\remainder], s[\x], s[sTemp+1]
    s_mov_b32 s[\quotient], s[sTemp]
    .rept 2
        s_cmp_ge_u32 s[\remainder], s[\y]
        s_cselect_b32 s[sTemp], s[\y], 0
        s_addc_u32 s[\quotient], s[\quotient], 0
        s_sub_u32 s[\remainder], s[\remainder], s[sTemp]
    .endr
.endm

// to = offset in the lanes where index < limit, and OFF in the rest.
.macro only_below to, offset, index, limit
    v_cmp_gt_i32 vcc, s[\limit], v[\index]
    s_nop 1                                     // before a new mask is used
    v_cndmask_b32 v[\to], v[vOff], v[\offset], vcc
.endm

.macro advance buffer, low, high=0
    s_add_u32 s[\buffer], s[\buffer], \low
    s_addc_u32 s[\buffer+1], s[\buffer+1], \high
.endm

// Starts a buffer at an element of a matrix, so that offsets stay small however large that is.
.macro point buffer, matrix, pitch, row, column
    s_mul_i32 s[\buffer], \row, \pitch
    s_mul_hi_u32 s[\buffer+1], \row, \pitch
    advance \buffer, s[\matrix], s[\matrix+1]
    s_lshl_b32 s[sTemp], \column, 2
    advance \buffer, s[sTemp]
.endm

// Ends a buffer after the tile's last column in the last of some rows.
.macro bound buffer, pitch, rows
    s_sub_i32 s[sTemp], s[\rows], 1
    s_mul_i32 s[sTemp], s[sTemp], s[\pitch]
    s_lshl2_add_u32 s[sTemp], s[sColumns], s[sTemp]
    s_max_i32 s[\buffer+2], s[sTemp], 0
.endm

// Fences for the whole device. After gfx90a, its chiplets have an L2 cache each.
.macro release
    .if .amdgcn.gfx_generation_minor > 0
        buffer_wbl2 sc1
    .endif
    s_waitcnt vmcnt(0)
.endm

.macro acquire
    .if .amdgcn.gfx_generation_minor > 0
        buffer_inv sc1
    .else
        buffer_wbinvl1_vol
    .endif
.endm

.macro set_flag group, value
    s_lshl_b32 s[sTemp], s[\group], 2
    s_mov_b32 s[sTemp+1], \value
    s_store_dword s[sTemp+1], s[sFlags:sFlags+1], s[sTemp] glc
    s_dcache_wb
    s_waitcnt lgkmcnt(0)
.endm

// Repeats a macro, with its arguments and then 0 to 15.
.macro sixteen call:vararg
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \call \i
    .endr
.endm

// A step

// Starts to load the next step. Columns of b beyond n reach only sums that are never stored, but terms beyond k must
// be zero. The buffer's end sees to that for b; a goes word by word.
.macro fetch
    s_min_i32 s[sTemp], s[sTerms], DEPTH
    bound sBufferB, sPitchB, sTemp
    buffer_load_dwordx4 v[vNextB:vNextB+3], v[vFetchB], s[sBufferB:sBufferB+3], 0 offen
    buffer_load_dwordx4 v[vNextB+4:vNextB+7], v[vFetchB+1], s[sBufferB:sBufferB+3], 0 offen
    s_cmp_lt_i32 s[sTerms], DEPTH
    s_cbranch_scc1 .Lragged\@
    buffer_load_dwordx4 v[vNextA:vNextA+3], v[vFetchA], s[sBufferA:sBufferA+3], 0 offen
    buffer_load_dwordx4 v[vNextA+4:vNextA+7], v[vFetchA+1], s[sBufferA:sBufferA+3], 0 offen
    s_branch .Lfetched\@
.Lragged\@:
    .irp i, 0, 1, 2, 3
        s_sub_i32 s[sTemp], s[sTerms], \i
        .irp half, 0, 1
            .set word, 4 * \half + \i
            only_below vTemp+word, vFetchA+\half, vTermA, sTemp
            buffer_load_dword v[vNextA+word], v[vTemp+word], s[sBufferA:sBufferA+3], 0 offen offset:4*\i
        .endr
    .endr
.Lfetched\@:
    s_sub_i32 s[sTerms], s[sTerms], DEPTH
    s_mul_i32 s[sTemp], s[sPitchB], DEPTH
    advance sBufferA, DEPTH*4
    advance sBufferB, s[sTemp]
.endm

// Puts the fetched step in LDS. One barrier is enough: a slower wave can only be reading the other stage.
.macro stage
    s_waitcnt vmcnt(0)
    ds_write_b128 v[vWriteA], v[vNextA:vNextA+3]
    ds_write_b128 v[vWriteA], v[vNextA+4:vNextA+7] offset:TILE/2*A_PITCH
    ds_write_b128 v[vWriteB], v[vNextB:vNextB+3]
    ds_write_b128 v[vWriteB], v[vNextB+4:vNextB+7] offset:DEPTH/2*B_PITCH
    s_waitcnt lgkmcnt(0)
    s_barrier
.endm

// An MFMA adds two terms, one from each half of the wave. These are t and t+4, so that a lane reads four of a at once.
.macro multiply
    .irp t, 0, 8
        ds_read_b128 v[vFactorA+\t:vFactorA+\t+3], v[vReadA] offset:4*\t
        ds_read_b128 v[vFactorA+\t+4:vFactorA+\t+7], v[vReadA] offset:4*\t+64*A_PITCH
        .irp i, 0, 1, 2, 3
            .set pair, vFactorB + \t + 2 * \i
            ds_read2st64_b32 v[pair:pair+1], v[vReadB] offset0:2*(\t+\i) offset1:2*(\t+\i)+1
        .endr
    .endr
    .set reading, 12
    .irp t, 0, 8
        .set reading, reading - 2
        .irp i, 0, 1, 2, 3
            .set reading, reading - 1
            s_waitcnt lgkmcnt(reading)
            .irp block, 0, 1, 2, 3
                .set left, vFactorA + \t + \i + 4 * (\block / 2)
                .set right, vFactorB + \t + 2 * \i + \block % 2
                v_mfma_f32_32x32x2f32 a[16*\block:16*\block+15], v[left], v[right], a[16*\block:16*\block+15]
            .endr
        .endr
    .endr
    .irp address, vWriteA, vWriteB, vReadA, vReadB
        v_add_u32 v[\address], s[sFlip], v[\address]
    .endr
    s_sub_i32 s[sFlip], 0, s[sFlip]
.endm

// Sums

.macro clear block, i
    v_accvgpr_write_b32 a[16*\block+\i], 0
.endm

// Partial sums lie in memory as they do in registers, four at a time.
.macro open_partial group
    point sBufferPartial, sPartials, PARTIAL_BYTES, s[\group], 0
    v_lshlrev_b32 v[vTemp], 4, v[vItem]
.endm

.macro move_partial instruction, registers, quad
    s_mov_b32 s[sTemp], (\quad) * 256 * 16
    \instruction \registers, v[vTemp], s[sBufferPartial:sBufferPartial+3], s[sTemp] offen
.endm

.macro store_partial quad
    move_partial buffer_store_dwordx4, a[4*\quad:4*\quad+3], \quad
.endm

.macro add_partial block, i
    v_accvgpr_read_b32 v[vSum+\i], a[16*\block+\i]
    v_add_f32 v[vSum+\i], v[vSum+\i], v[vOld+\i]
    v_accvgpr_write_b32 a[16*\block+\i], v[vSum+\i]
.endm

// Given the offset of a block's first sum in vTemp, finds that of another, and scales the sum.
.macro scale block, i
    .if \i > 0
        s_mul_i32 s[sTemp], s[sPitchC], 8 * (\i / 4) + \i % 4
        v_add_u32 v[vTemp+\i], s[sTemp], v[vTemp]
    .endif
    v_accvgpr_read_b32 v[vSum+\i], a[16*\block+\i]
    v_mul_f32 v[vSum+\i], s[sAlpha], v[vSum+\i]
.endm

.macro move_c instruction, registers, i
    \instruction v[\registers+\i], v[vTemp+\i], s[sBufferC:sBufferC+3], 0 offen
.endm

.macro add_old i
    v_fmac_f32 v[vSum+\i], s[sBeta], v[vOld+\i]
.endm

// Columns beyond n are switched off, and rows beyond m fall past the buffer's end.
.macro store_block block
    v_add_u32 v[vTemp], 64 * (\block / 2), v[vRowC]
    v_add_u32 v[vTemp+1], 64 * (\block % 2), v[vColumnC]
    v_mul_u32_u24 v[vTemp], s[sPitchC], v[vTemp]
    v_lshl_add_u32 v[vTemp], v[vTemp+1], 2, v[vTemp]
    only_below vTemp, vTemp, vTemp+1, sColumns
    sixteen scale \block,
    s_lshl_b32 s[sTemp], s[sBeta], 1            // either zero
    s_cbranch_scc0 .Lstore\@
    sixteen move_c buffer_load_dword, vOld,
    s_waitcnt vmcnt(0)
    sixteen add_old
.Lstore\@:
    sixteen move_c buffer_store_dword, vSum,
.endm

// The kernel. With no .size, its symbol's size is 0.

    .text
    .globl streamk
    .type streamk,@function
    .p2align 8
streamk:
    s_load_dwordx16 s[sA:sA+15], s[sKernarg:sKernarg+1], 0
    s_load_dwordx2 s[sAlpha:sBeta], s[sKernarg:sKernarg+1], 64
    s_load_dword s[sGroups], s[sKernarg:sKernarg+1], 72

    // Four work-items fetch a row of a, and 32 a row of b.
    v_and_b32 v[vItem], 0xff, v0
    v_mov_b32 v[vOff], OFF
    v_lshrrev_b32 v[vRowA], 2, v[vItem]
    v_and_b32 v[vTermA], 3, v[vItem]
    v_lshlrev_b32 v[vTermA], 2, v[vTermA]
    v_mul_u32_u24 v[vWriteA], A_PITCH, v[vRowA]
    v_lshl_add_u32 v[vWriteA], v[vTermA], 2, v[vWriteA]
    v_lshrrev_b32 v[vRowB], 5, v[vItem]
    v_and_b32 v[vTemp], 31, v[vItem]            // the lane within its half of the wave
    v_lshlrev_b32 v[vColumnB], 2, v[vTemp]
    v_lshlrev_b32 v[vWriteB], 4, v[vItem]
    v_add_u32 v[vWriteB], B_START, v[vWriteB]

    // The waves lie two by two.
    v_readfirstlane_b32 s[sWave], v[vItem]
    s_lshr_b32 s[sWave], s[sWave], 6
    v_bfe_u32 v[vTemp+1], v[vItem], 5, 1        // the half of the wave
    v_bfe_u32 v[vTemp+2], v[vItem], 6, 1
    v_lshl_add_u32 v[vColumnC], v[vTemp+2], 5, v[vTemp]
    v_lshrrev_b32 v[vTemp+2], 7, v[vItem]
    v_lshlrev_b32 v[vTemp+2], 5, v[vTemp+2]     // the wave's first row
    v_lshl_add_u32 v[vRowC], v[vTemp+1], 2, v[vTemp+2]
    v_add_u32 v[vReadA], v[vTemp+2], v[vTemp]
    v_mul_u32_u24 v[vReadA], A_PITCH, v[vReadA]
    v_lshl_add_u32 v[vReadA], v[vTemp+1], 4, v[vReadA]
    v_mul_u32_u24 v[vReadB], 4 * B_PITCH, v[vTemp+1]
    v_lshl_add_u32 v[vReadB], v[vColumnC], 2, v[vReadB]
    v_add_u32 v[vReadB], B_START, v[vReadB]
    s_mov_b32 s[sFlip], STAGE

    .irp buffer, sBufferA, sBufferB, sBufferC, sBufferPartial
        s_mov_b32 s[\buffer+3], RAW
    .endr
    s_mov_b32 s[sBufferA+2], OFF
    s_mov_b32 s[sBufferPartial+2], PARTIAL_BYTES
    s_waitcnt lgkmcnt(0)
    .irp pitch, sPitchA, sPitchB, sPitchC
        s_lshl_b32 s[\pitch], s[\pitch], 2
    .endr

    // Find this workgroup's share. Even if k is 0, a tile has a step, so that it has an owner.
    s_add_u32 s[sAcross], s[sN], TILE - 1
    s_lshr_b32 s[sAcross], s[sAcross], 7
    s_add_u32 s[sSteps], s[sK], DEPTH - 1
    s_lshr_b32 s[sSteps], s[sSteps], 4
    s_max_u32 s[sSteps], s[sSteps], 1
    s_add_u32 s[sEnd], s[sM], TILE - 1
    s_lshr_b32 s[sEnd], s[sEnd], 7
    s_mul_i32 s[sEnd], s[sEnd], s[sAcross]
    s_mul_i32 s[sEnd], s[sEnd], s[sSteps]
    divide sShare, sExtra, sEnd, sGroups
    s_mul_i32 s[sNext], s[sGroup], s[sShare]
    s_min_u32 s[sTemp], s[sGroup], s[sExtra]
    s_add_u32 s[sNext], s[sNext], s[sTemp]
    s_cmp_lt_u32 s[sGroup], s[sExtra]
    s_addc_u32 s[sEnd], s[sNext], s[sShare]

.Lnext_tile:
    s_cmp_lt_u32 s[sNext], s[sEnd]
    s_cbranch_scc1 .Ltile
    s_endpgm

.Ltile:
    divide sRow, sFirst, sNext, sSteps
    divide sRow, sColumn, sRow, sAcross
    s_mul_i32 s[sRow], s[sRow], TILE
    s_mul_i32 s[sColumn], s[sColumn], TILE
    s_sub_u32 s[sRows], s[sM], s[sRow]
    s_min_u32 s[sRows], s[sRows], TILE
    s_sub_u32 s[sColumns], s[sN], s[sColumn]
    s_min_u32 s[sColumns], s[sColumns], TILE
    s_sub_u32 s[sMissing], s[sSteps], s[sFirst]
    s_sub_u32 s[sLeft], s[sEnd], s[sNext]
    s_min_u32 s[sLeft], s[sLeft], s[sMissing]
    s_sub_u32 s[sMissing], s[sMissing], s[sLeft]
    s_add_u32 s[sNext], s[sNext], s[sLeft]

    s_mul_i32 s[sTemp+1], s[sFirst], DEPTH
    s_sub_i32 s[sTerms], s[sK], s[sTemp+1]
    point sBufferA, sA, s[sPitchA], s[sRow], s[sTemp+1]
    point sBufferB, sB, s[sPitchB], s[sTemp+1], s[sColumn]
    .irp half, 0, 1
        v_add_u32 v[vTemp], \half * TILE / 2, v[vRowA]
        v_mul_u32_u24 v[vTemp+1], s[sPitchA], v[vTemp]
        v_lshl_add_u32 v[vTemp+1], v[vTermA], 2, v[vTemp+1]
        only_below vFetchA+\half, vTemp+1, vTemp, sRows
        v_add_u32 v[vTemp], \half * DEPTH / 2, v[vRowB]
        v_mul_u32_u24 v[vTemp+1], s[sPitchB], v[vTemp]
        v_lshl_add_u32 v[vTemp+1], v[vColumnB], 2, v[vTemp+1]
        only_below vFetchB+\half, vTemp+1, vColumnB, sColumns
    .endr
    fetch
    .irp block, 0, 1, 2, 3
        sixteen clear \block,
    .endr

.Lstep:
    stage
    s_sub_u32 s[sLeft], s[sLeft], 1
    s_cmp_eq_u32 s[sLeft], 0
    s_cbranch_scc1 .Lmultiply
    fetch
.Lmultiply:
    multiply
    s_cmp_eq_u32 s[sLeft], 0
    s_cbranch_scc0 .Lstep
    .rept 3
        s_nop 7                                 // the last MFMA's 16 passes, before its result is read
    .endr

    s_mov_b32 s[sPeer], s[sGroup]
    s_cmp_eq_u32 s[sFirst], 0
    s_cbranch_scc1 .Lcollect
    far_branch .Lpublish

.Lcollect:
    s_cmp_le_i32 s[sMissing], 0
    s_cbranch_scc1 .Lfinish
    s_add_u32 s[sPeer], s[sPeer], 1
    s_cmp_lt_u32 s[sPeer], s[sExtra]
    s_subb_u32 s[sMissing], s[sMissing], s[sShare]
    s_cmp_eq_u32 s[sWave], 0
    s_cbranch_scc0 .Lready
    s_lshl_b32 s[sTemp], s[sPeer], 2
.Lspin:
    s_load_dword s[sTemp+1], s[sFlags:sFlags+1], s[sTemp] glc
    s_waitcnt lgkmcnt(0)
    s_cmp_eq_u32 s[sTemp+1], 0
    s_cbranch_scc1 .Lspin
    set_flag sPeer, 0
.Lready:
    s_barrier
    acquire
    open_partial sPeer
    .irp block, 0, 1, 2, 3
        .irp i, 0, 1, 2, 3
            move_partial buffer_load_dwordx4, v[vOld+4*\i:vOld+4*\i+3], 4*\block+\i
        .endr
        s_waitcnt vmcnt(0)
        sixteen add_partial \block,
    .endr
    s_branch .Lcollect

.Lfinish:
    point sBufferC, sC, s[sPitchC], s[sRow], s[sColumn]
    bound sBufferC, sPitchC, sRows
    .irp block, 0, 1, 2, 3
        store_block \block
    .endr
    far_branch .Lnext_tile

.Lpublish:
    open_partial sGroup
    sixteen store_partial
    release
    s_barrier
    s_cmp_eq_u32 s[sWave], 0
    s_cbranch_scc0 .Lpublished
    set_flag sGroup, 1
.Lpublished:
    far_branch .Lnext_tile

    .rodata
    .p2align 6
    .amdhsa_kernel streamk
        .amdhsa_group_segment_fixed_size 2 * STAGE
        .amdhsa_kernarg_size 76
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_sgpr SGPRS
        .amdhsa_next_free_vgpr VGPRS + AGPRS
        .amdhsa_accum_offset VGPRS
        .amdhsa_float_denorm_mode_32 3
    .end_amdhsa_kernel

    .amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: streamk
    .symbol: streamk.kd
    .kernarg_segment_size: 76
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 36864
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: 256
    .sgpr_count: 65
    .vgpr_count: 144
    .agpr_count: 64
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: c, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: partials, .offset: 24, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: flags, .offset: 32, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: m, .offset: 40, .size: 4, .value_kind: by_value}
      - {.name: !str n, .offset: 44, .size: 4, .value_kind: by_value}
      - {.name: k, .offset: 48, .size: 4, .value_kind: by_value}
      - {.name: lda, .offset: 52, .size: 4, .value_kind: by_value}
      - {.name: ldb, .offset: 56, .size: 4, .value_kind: by_value}
      - {.name: ldc, .offset: 60, .size: 4, .value_kind: by_value}
      - {.name: alpha, .offset: 64, .size: 4, .value_kind: by_value}
      - {.name: beta, .offset: 68, .size: 4, .value_kind: by_value}
      - {.name: groups, .offset: 72, .size: 4, .value_kind: by_value}
    .end_amdgpu_metadata
