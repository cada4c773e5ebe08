// Floating-point operations that IEEE 754 defines to the last bit.
#include <hip/hip_fp16.h>

#include "../agree.h"

template <class T> __host__ __device__ u32 floatRelations(T a, T b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | !(a >= b) << 3 | !(a > b) << 4 | (a < b || a > b) << 5 |
           (a != a || b != b) << 6;
}

template <class T> __host__ __device__ int scaleOf(T a) {
    int exponent;
    std::frexp(a, &exponent);
    return std::isfinite(a) ? exponent : 0;
}

template <class T> static void expectExactArithmetic() {
    auto in = floats<T>();
    AGREE(in, a + b);
    AGREE(in, -a - std::fabs(b));
    AGREE(in, a * b);
    AGREE(in, a / b);
    AGREE(in, std::fma(a, b, c));
    AGREE(in, std::fma(a, b, -(a * b)));          // the product's rounding error, which only a fused operation sees
    AGREE(in, std::fmin(a, std::fmax(b, c)) + 0); // adding zero hides the choice between -0 and 0
    AGREE(in, std::floor(a));
    AGREE(in, std::ceil(a));
    AGREE(in, std::trunc(a));
    AGREE(in, std::rint(a));
    AGREE(in, std::round(a) + 0); // the code from clang 15 loses the sign of -0
    AGREE(in, std::copysign(a, b == b ? b : 1));
    AGREE(in, std::ldexp(a, scaleOf(b)));
    AGREE(in, std::fmod(a, b));
    AGREE(in, floatRelations(a, b));
    AGREE(in, bool(std::isinf(a)) | bool(std::isnan(b)) << 1 | bool(__builtin_isnormal(c)) << 2);
}

CASE(f32_arithmetic) { expectExactArithmetic<float>(); }
CASE(f64_arithmetic) { expectExactArithmetic<double>(); }

__host__ __device__ inline float packedFloats(float a, float b, float c) {
    Vec<float, 2> x = {a, b}, y = {c, -a};
    Vec<float, 2> z = x * y + x.yx;
    return z.x - z.y;
}

CASE(f32_packed) { AGREE(floats<float>(), packedFloats(a, b, c)); }

CASE(conversions) {
    AGREE(floats<float>(), double(a));
    AGREE(floats<double>(), float(a));
    AGREE(integers<u32>(), float(a) + float(u8(b >> 16)));
    AGREE(integers<i32>(), double(float(a)) + double(b) + double(u32(c)));
    AGREE(integers<u64>(), float(a));
    AGREE(integers<i64>(), float(a));
    AGREE(integers<u64>(), double(a));
    AGREE(integers<i64>(), double(a));
    AGREE(floats<float>(), (std::fabs(a) < 2e9f ? i32(a) : 0) ^ (b > -1 && b < 4e9f ? u32(b) : 0));
    AGREE(floats<double>(), (std::fabs(a) < 2e9 ? i32(a) : 0) ^ (b > -1 && b < 4e9 ? u32(b) : 0));
    AGREE(between<float>(-9e18, 9e18), i64(a) ^ u64(2 * std::fabs(b)));
    AGREE(between<double>(-9e18, 9e18), i64(a) ^ u64(2 * std::fabs(b)));
}

static Inputs<f16> halves() {
    vector<f16> edges;
    for (u16 bits : {0x0000, 0x8000, 0x0001, 0x83ff, 0x0400, 0x3c00, 0xbc01, 0x7bff, 0x7c00, 0xfc00, 0x7e00})
        edges.push_back(bitsAs<f16>(bits));
    return inputs(edges, [] { return float(std::ldexp(randomBetween(-1, 1), int(randomBetween(-20, 16)))); });
}

CASE(half_arithmetic) {
    auto in = halves();
    AGREE(in, f16(a + b));
    AGREE(in, f16(a - b));
    AGREE(in, f16(a * b));
    AGREE(in, floatRelations(a, b));
    AGREE(in, std::fma(float(a), float(b), float(c)));
    AGREE(floats<float>(), f16(a));
    AGREE(integers<i16>(), f16(a));
    AGREE(between<f16>(-30'000, 30'000), i16(a));
}

__device__ inline __half asHalf(f16 x) { return bitsAs<__half_raw>(x); }
__device__ inline __half2 asHalf2(f16 low, f16 high) { return __halves2half2(asHalf(low), asHalf(high)); }
__device__ inline float spread(__half2 x) { return __low2float(x) - 3 * __high2float(x); }
inline float spread(f16 low, f16 high) { return float(low) - 3 * float(high); }

// fused is exact in double as long as the operands are of like size.
inline f16 fused(f16 a, f16 b, f16 c) { return f16(double(a) * double(b) + double(c)); }

CASE(half_intrinsics) {
    auto in = between<f16>(-8, 8);
    MEANS(in, __half2float(__hfma(asHalf(a), asHalf(b), asHalf(c))), float(fused(a, b, c)));
    MEANS(in, __half2float(hfloor(asHalf(a))), std::floor(float(a)));
    MEANS(in, spread(__hadd2(asHalf2(a, b), asHalf2(c, a))), spread(f16(a + c), f16(b + a)));
    MEANS(in, spread(__hmul2(asHalf2(a, b), asHalf2(c, c))), spread(f16(a * c), f16(b * c)));
    MEANS(in, spread(__hfma2(asHalf2(a, b), asHalf2(b, c), asHalf2(c, -a))), spread(fused(a, b, c), fused(b, c, -a)));
}
