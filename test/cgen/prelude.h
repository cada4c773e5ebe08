// Operations that are defined for all operands, and give the same bits on any IEEE machine.
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;

#define INLINE static inline __attribute__((always_inline, unused))
#define BITS(T) (8 * (int)sizeof(T))
#define COUNT(T, n) ((n) & (BITS(T) - 1))
#define ADD(T, x, y) add_##T(x, y)
#define MIX(T, x) (sum = (sum << 7 | sum >> 57) + bits_##T(x))

#define ORDERED(T)                                       \
    INLINE T min_##T(T x, T y) { return x < y ? x : y; } \
    INLINE T max_##T(T x, T y) { return x > y ? x : y; }

#define FROM(F, T, low, high) INLINE T F##_to_##T(F x) { return x > low - 1. && x < high + 1. ? (T)x : 0; }

#define INTEGER(T, U, Wide, low, high)                                                             \
    ORDERED(T)                                                                                     \
    FROM(f16, T, low, high) FROM(f32, T, low, high) FROM(f64, T, low, high)                        \
    INLINE u64 bits_##T(T x) { return (u64)x; }                                                    \
    INLINE T add_##T(T x, T y) { return (T)((u64)x + (u64)y); }                                    \
    INLINE int divides_##T(T x, T y) { return y != 0 && !(low < 0 && x == low && y == (T)-1); }    \
    INLINE T div_##T(T x, T y) { return divides_##T(x, y) ? x / y : x; }                           \
    INLINE T rem_##T(T x, T y) { return divides_##T(x, y) ? x % y : y; }                           \
    INLINE T high_##T(T x, T y) { return (T)((Wide)x * y >> BITS(T)); }                            \
    INLINE T rotate_##T(T x, U n) { return (T)((u64)(U)x << COUNT(T, n) | (U)x >> COUNT(T, -n)); } \
    INLINE T leading_##T(T x) { return x ? __builtin_clzll((U)x) - (64 - BITS(T)) : BITS(T); }     \
    INLINE T saturated_##T(T x, T y) {                                                             \
        T sum;                                                                                     \
        return !__builtin_add_overflow(x, y, &sum) ? sum : y > 0 ? high : low;                     \
    }

INTEGER(i8, u8, i32, -128, 127)
INTEGER(u8, u8, u32, 0, 255)
INTEGER(i16, u16, i32, -32768, 32767)
INTEGER(u16, u16, u32, 0, 65535)
INTEGER(i32, u32, i64, (-2147483647 - 1), 2147483647)
INTEGER(u32, u32, u64, 0, 4294967295u)
INTEGER(i64, u64, __int128, (-9223372036854775807ll - 1), 9223372036854775807ll)
INTEGER(u64, u64, unsigned __int128, 0, 18446744073709551615ull)

// Machines differ in which NaN they make, so all count as one. So do the zeros, whose signs Clang can lose.
#define FLOAT(T, U)                                                                  \
    ORDERED(T)                                                                       \
    INLINE T add_##T(T x, T y) { return x + y; }                                     \
    INLINE T div_##T(T x, T y) { return y == 0 ? x : x / y; }                        \
    INLINE T T##_from_bits(u64 x) { return (union { U u; T f; }){.u = (U)x}.f; }     \
    INLINE u64 bits_##T(T x) { return x != x ? 1 : x == 0 ? 0 : (union { T f; U u; }){.f = x}.u; }

FLOAT(f16, u16)
FLOAT(f32, u32)
FLOAT(f64, u64)

#define MATH_f16(name) __builtin_##name##f
#define MATH_f32(name) __builtin_##name##f
#define MATH_f64(name) __builtin_##name
INLINE f16 fused_f16(f16 x, f16 y, f16 z) { return (f16)(x * y) + z; } // the host has no such function
INLINE f32 fused_f32(f32 x, f32 y, f32 z) { return __builtin_fmaf(x, y, z); }
INLINE f64 fused_f64(f64 x, f64 y, f64 z) { return __builtin_fma(x, y, z); }

// The input is u, then a and b for each of the work-items of one workgroup. The output has a row for each function.
#ifdef __AMDGCN__
#define KERNEL(n)                                                                                \
    __attribute__((amdgpu_kernel, visibility("protected"))) void k##n(const u64 *in, u64 *out) { \
        u32 i = __builtin_amdgcn_workitem_id_x();                                                \
        out[n * ITEMS + i] = function##n(in[1 + 2 * i], in[2 + 2 * i], in[0]);                   \
    }
#define MAIN(...)
#else
#include <stdio.h>
#define KERNEL(n)
#define MAIN(...)                                                         \
    int main(void) {                                                      \
        u64 (*all[])(u64, u64, u64) = {__VA_ARGS__}, in[1 + 2 * ITEMS];   \
        if (fread(in, sizeof in, 1, stdin) != 1) return 1;                \
        for (u32 n = 0; n < sizeof all / sizeof *all; n++)                \
            for (u32 i = 0; i < ITEMS; i++) {                             \
                u64 result = all[n](in[1 + 2 * i], in[2 + 2 * i], in[0]); \
                fwrite(&result, sizeof result, 1, stdout);                \
            }                                                             \
    }
#endif
