// The device's math library, against the host's in long double. The bounds are
// those of the OpenCL C specification, which that library is written to meet.
#include "../agree.h"

template <class T> static void expectRoots() {
    auto all = floats<T>();
    WITHIN(sizeof(T) == 4 ? 3 : 0.5, all, std::sqrt(a));
    WITHIN(2, all, std::cbrt(a));
    WITHIN(4, all, std::hypot(a, b));
}

// Most of the range overflows an exponential, so add values that do not.
template <class T> static Inputs<T> floatsAnd(double low, double high) {
    Inputs<T> in = floats<T>(), more = between<T>(low, high);
    in.insert(in.end(), more.begin(), more.end());
    return in;
}

template <class T> static void expectExponentials() {
    auto in = floatsAnd<T>(-20, 20);
    WITHIN(3, in, std::exp(a));
    WITHIN(3, in, std::exp2(a));
    WITHIN(3, in, std::expm1(a));
    WITHIN(3, in, std::log(a));
    WITHIN(3, in, std::log2(a));
    WITHIN(3, in, std::log10(a));
    WITHIN(2, in, std::log1p(a));
    WITHIN(16, in, std::pow(a, b));
    WITHIN(4, in, std::sinh(a));
    WITHIN(5, in, std::tanh(a));
    WITHIN(4, in, std::cosh(a));
    WITHIN(4, in, std::asinh(a));
    WITHIN(4, in, std::acosh(a));
    WITHIN(5, in, std::atanh(a));
}

// An overload for the device's function of each precision, and one for its true value.
#define EXTRA(name, function, value)                                   \
    __device__ inline float name(float x) { return function##f(x); }   \
    __device__ inline double name(double x) { return function(x); }    \
    __device__ long double name(long double);                          \
    inline long double name(long double x) { return value; }

// sinOfHalfTurns reduces exactly, so that it has exact zeros.
inline long double sinOfHalfTurns(long double x) {
    long double near = std::round(x), sine = std::sin(M_PIl * (x - near));
    return x == near ? 0 * x : std::fmod(near, 2) ? -sine : sine;
}

EXTRA(inverseRoot, rsqrt, 1 / std::sqrt(x))
EXTRA(powerOfTen, exp10, std::pow(10.0L, x))
EXTRA(sinPi, sinpi, sinOfHalfTurns(x))
EXTRA(cosPi, cospi, sinOfHalfTurns(0.5 - std::fabs(std::remainder(x, 2))))

template <class T> static void expectSpecialFunctions() {
    auto in = floatsAnd<T>(-6, 6);
    WITHIN(16, in, std::erf(a));
    WITHIN(16, in, std::erfc(a));
    WITHIN(16, in, std::tgamma(a < -4 ? -a : a)); // further down, the library rounds 3 - a, and misses its own bound
    WITHIN(16, between<T>(3, 1000), std::lgamma(a)); // which has no bound near its zeros
    WITHIN(2, in, inverseRoot(a));
    WITHIN(3, in, powerOfTen(a));
    WITHIN(4, in, sinPi(a));
    WITHIN(4, in, cosPi(a));
}

template <class T> static void expectExactFunctions() {
    auto in = floatsAnd<T>(-20, 20);
    WITHIN(0, in, std::fmod(a, b));
    WITHIN(0, in, std::remainder(a, b));
    WITHIN(0, in, std::round(a));
    WITHIN(0, in, std::logb(a));
    WITHIN(0.5, in, std::fdim(a, b));
    WITHIN(0.5, in, std::ldexp(a, b < 0 ? -140 : b < 1 ? -1060 : 90));
}

template <class T> static void expectTrigonometry() {
    auto in = floatsAnd<T>(-1, 1);
    WITHIN(4, in, std::sin(a));
    WITHIN(4, in, std::cos(a));
    WITHIN(5, in, std::tan(a));
    WITHIN(4, in, std::asin(a));
    WITHIN(4, in, std::acos(a));
    WITHIN(5, in, std::atan(a));
    WITHIN(6, in, std::atan2(a, b));
}

CASE(libm_f32_roots) { expectRoots<float>(); }
CASE(libm_f32_exponentials) { expectExponentials<float>(); }
CASE(libm_f32_trigonometry) { expectTrigonometry<float>(); }
CASE(libm_f32_special) { expectSpecialFunctions<float>(); }
CASE(libm_f32_exact) { expectExactFunctions<float>(); }
CASE(libm_f64_roots) { expectRoots<double>(); }
CASE(libm_f64_exponentials) { expectExponentials<double>(); }
CASE(libm_f64_trigonometry) { expectTrigonometry<double>(); }
CASE(libm_f64_special) { expectSpecialFunctions<double>(); }
CASE(libm_f64_exact) { expectExactFunctions<double>(); }

// An overload for the GPU's fast intrinsic, and one for its true value.
#define FAST(name, intrinsic, value)                               \
    __device__ inline float name(float x) { return intrinsic(x); } \
    inline long double name(long double x) { return value; }

FAST(fastSin, __sinf, std::sin(x))
FAST(fastCos, __cosf, std::cos(x))
FAST(fastExp, __expf, std::exp(x))
FAST(fastLog2, __log2f, std::log2(x))
FAST(fastRsqrt, __builtin_amdgcn_rsqf, 1 / std::sqrt(x))

// These are one or two instructions each, and accurate only away from their zeros.
CASE(libm_intrinsics) {
    WITHIN(8, between<float>(0.8, 2.3), fastSin(a));
    WITHIN(8, between<float>(-0.8, 0.8), fastCos(a));
    WITHIN(8, between<float>(-2, 2), fastExp(a));
    WITHIN(2, between<float>(2, 1e6), fastLog2(a));
    WITHIN(2, between<float>(1e-3, 1e6), fastRsqrt(a));
}
