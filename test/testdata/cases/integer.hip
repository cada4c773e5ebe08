// Integer arithmetic, in vector and in scalar registers.
#include "../agree.h"

template <class T> __host__ __device__ T least(T a, T b) { return b < a ? b : a; }
template <class T> __host__ __device__ T greatest(T a, T b) { return a < b ? b : a; }

// divisor replaces the values of b for which a / b is undefined.
template <class T> __host__ __device__ T divisor(T a, T b) {
    bool overflows = std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == T(-1);
    return b == 0 || overflows ? 7 : b;
}

template <class T> __host__ __device__ u32 relations(T a, T b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a >= b) << 4 | !(a > b) << 5;
}

CASE(int32) {
    auto u = integers<u32>();
    AGREE(u, a * b + c - (a + b + c));
    AGREE(u, ((a & b) | (~a & c)) ^ ~(b ^ c));
    AGREE(u, (a << (b & 31)) + (c >> (a & 31)));
    AGREE(u, u32((u64(a) << 32 | b) >> (c & 31)));
    AGREE(u, a >> (b & 15) & ((1u << (c & 15)) - 1));
    AGREE(u, u32(u64(a) * b >> 32));
    AGREE(u, (a & 0xffffff) * (b & 0xffffff) + c);
    AGREE(u, greatest(least(a, b), least(greatest(a, b), c)));
    AGREE(u, __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(b, c));
    AGREE(u, __builtin_popcount(a) | (b ? __builtin_clz(b) : 32) << 8 | __builtin_ffs(c) << 16);
    AGREE(u, __builtin_bswap32(a) ^ __builtin_bitreverse32(b));
    AGREE(u, relations(a, b));

    auto i = integers<i32>();
    AGREE(i, a >> (b & 31));
    AGREE(i, i64(a) * b + c);
    AGREE(i, i64(a >> 8) * (b >> 8));
    AGREE(i, least(least(a, b), c) ^ greatest(greatest(a, b), c));
    AGREE(i, __builtin_elementwise_add_sat(a, b) ^ __builtin_elementwise_sub_sat(b, c));
    AGREE(i, relations(a, b));
}

CASE(int64) {
    auto u = integers<u64>();
    AGREE(u, a * b + c - (a + b));
    AGREE(u, (a << (b & 63)) ^ (c >> (a & 63)));
    AGREE(u, u64((unsigned __int128)a * b >> 64));
    AGREE(u, __builtin_popcountll(a) | (b ? __builtin_clzll(b) : 64) << 8 | __builtin_ffsll(c) << 16);
    AGREE(u, relations(a, b));

    auto i = integers<i64>();
    AGREE(i, least(a >> (b & 63), c));
    AGREE(i, relations(a, b));
}

template <class T, int N> __host__ __device__ u32 packedMix(u32 a, u32 b, u32 c) {
    auto x = bitsAs<Vec<T, N>>(a), y = bitsAs<Vec<T, N>>(b), z = bitsAs<Vec<T, N>>(c);
    return bitsAs<u32>((__builtin_elementwise_max(x, y) >> (z & T(7))) ^ __builtin_elementwise_add_sat(y, z));
}

CASE(narrow_integers) {
    auto words = integers<u32>();
    AGREE(words, u8(a >> 8) * i8(b >> 16) + i16(c >> 16));
    AGREE(words, bitsAs<u32>(bitsAs<Vec<u8, 4>>(a) + bitsAs<Vec<u8, 4>>(b).wzyx));
    AGREE(words, bitsAs<u32>(bitsAs<Vec<u16, 2>>(a) * bitsAs<Vec<u16, 2>>(b).yx - bitsAs<Vec<u16, 2>>(c)));
    AGREE(words, packedMix<i16, 2>(a, b, c));
    AGREE(words, packedMix<u8, 4>(a, b, c));
    AGREE(integers<i8>(), i8(a * b + c) / divisor(a, b));
    AGREE(integers<u8>(), u8(a - b) % divisor(a, c));
    AGREE(integers<i16>(), i16(least(a, b) >> (c & 15)) + relations(a, c));
    AGREE(integers<u16>(), u16(u32(a) * b + c) / divisor(a, b));
}

CASE(divide32) {
    AGREE(integers<u32>(), u64(a / divisor(a, b)) << 32 | a % divisor(a, b));
    AGREE(integers<i32>(), u64(a / divisor(a, b)) << 32 | u32(a % divisor(a, b)));
    AGREE(integers<i32>(), a / 7 + b % 1000);
}

CASE(divide64) {
    auto u = integers<u64>();
    AGREE(u, a / divisor(a, b));
    AGREE(u, a % divisor(a, b));
    AGREE(u, a / 1'000'000'007);
    auto i = integers<i64>();
    AGREE(i, a / divisor(a, b));
    AGREE(i, a % divisor(a, b));
}

__host__ __device__ inline u64 churn(u64 a, u64 b, u64 c) {
    u32 x = a, y = b, z = c;
    for (u32 round = 0; round < (z & 3) + 1; round++) {
        a = (a * b + (a >> (c & 63))) ^ u64(i64(b) >> (x & 63));
        x += __builtin_popcountll(a) + (y ? __builtin_clz(y) : 5) + __builtin_bitreverse32(z) + (x >> 9 & 0x3ff);
        y = (y & ~x) + least(i32(x), i32(z)) + greatest(y, z) + u32(i64(i32(x)) * i32(y) >> 32) + i16(x) +
            relations(i32(x), i32(y));
        b = a < b ? a / divisor(a, c) : ~(b << (y & 63)) - x / divisor(x, y);
    }
    return a + b + x + y;
}

// The operands depend on the workgroup alone, so they stay in scalar registers.
__global__ void churnUniformly(const Operands<u64> *__restrict__ in, u64 *__restrict__ out) {
    auto [a, b, c] = in[blockIdx.x];
    out[blockIdx.x] = churn(a, b, c);
}

CASE(scalar_unit) {
    auto in = integers<u64>();
    Buffer<Operands<u64>> operands(in);
    Buffer<u64> out(in.size());
    churnUniformly<<<in.size(), 1>>>(operands, out);
    expectSame(out.read(), table<u64>(in.size(), [&](size_t i) { return churn(in[i].a, in[i].b, in[i].c); }));
}
