# Test cases for package blas, in hipBLASLt's format: wavetank suite examples/gemm.yaml --gpu gfx942
# Those of the category smoke need no compiler.

Definitions:
  - &common [{precision: f32_r}, {precision: f16_r}, {precision: bf16_r}]
  - &transposes
    - {transA: N, transB: N}
    - {transA: N, transB: T}
    - {transA: T, transB: N}
    - {transA: T, transB: T}
  - &ragged {M: 67, N: 35, K: 45}

Defaults:
  category: smoke
  beta: 2

Tests:
  - name: layouts
    precision: *common
    transA_transB: *transposes
    matrix_size:
      - {M: 1, N: 1, K: 1}
      - {M: 129, N: 130, K: 131}
      - {<<: *ragged, lda: 70, ldb: 50, ldc: 68, ldd: 71, batch_count: 3, stride_d: 3000}

  - name: empty
    M: [0, 5]
    N: [0, 5]
    K: [0, 5]
    batch_count: [0, 2]

  - name: one_operand_for_the_batch
    matrix_size: *ragged
    batch_count: 3
    arguments: [{stride_a: 0}, {stride_b: 0}, {stride_c: 0}]

  - name: unused_operands_are_not_read
    matrix_size: *ragged
    alpha: [.NaN, 2]
    beta: [.NaN, 2]

  - name: in_place
    precision: *common
    matrix_size: *ragged
    ldc: 80
    c_equal_d: true

  - name: swizzled
    precision: *common
    matrix_size: *ragged
    transA_transB: [{transA: T, transB: N}, {transA: N, transB: T}]
    arguments: [{swizzle_a: true}, {swizzle_b: true}]
    batch_count: 2

  - name: epilogue
    precision: *common
    matrix_size: *ragged
    arguments:
      - {activation_type: relu}
      - {activation_type: gelu, initialization: hpl, unit_check: 0, norm_check: 1, allclose_check: 1}
    bias_vector: true
    bias_stride: 70
    batch_count: 2
    use_e: true
    scaleA: [s, v]
    scaleB: v
    scaleC: true
    scaleD: true
    scaleE: true
    scaleAlpha_vector: true

  - name: split
    matrix_size: {M: 70, N: 70, K: 1000}
    gsu_vector: [2, 7]
    wgm_vector: [0, 2]

  - name: exact
    precision: *common
    matrix_size: {M: 100, N: 90, K: 20000}
    initialization: integer_exact
    bias_vector: true
    unit_check: 0
    fast_check: 1

  - name: other_types
    category: quick
    matrix_size: *ragged
    transA_transB: *transposes
    swizzle_a: [false, true]
    precision:
      - {precision: f64_r}
      - {precision: i8_r}
      - {precision: i32_r, a_type: i8_r, b_type: i8_r}
      - {precision: f8_r, gpu_arch: '9[45]'}
      - {precision: bf8_r, a_type: f8_r, gpu_arch: '9[45]'}

  - name: every_solution
    category: nightly
    precision: [f64_r, f32_r, f16_r, bf16_r, i8_r]
    matrix_size: {M: 131, N: 150, K: 600}
    transA_transB: *transposes
    batch_count: 2
    requested_solution_num: -1

  - name: past_32_bits
    category: stress
    precision: {precision: i32_r, a_type: i8_r, b_type: i8_r}
    matrix_size: {M: 65600, N: 8, K: 65600}
    initialization: integer_exact
    unit_check: 0
    fast_check: 1
