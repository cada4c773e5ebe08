// Each generator of Debian's prebuilt rocRAND, against the same sequence computed on the host.
#include "harness.h"

#include <array>
#include <functional>
#include <utility>

#define FQUALIFIERS inline __host__ __device__ // rocRAND's engines, for the host too
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_discrete.h>
#include <rocrand/rocrand_mtgp32_11213.h>
#include <rocrand/rocrand_normal.h>

#include "rocrand/sequences.h"

namespace definition = rocrand_device::detail;
using Wide = long double;

constexpr u64 seed = 0x0123456789abcdef;
constexpr double mean = 0.25, deviation = 0.5;

static void ok(rocrand_status status, Where where = {}) {
    if (status != ROCRAND_STATUS_SUCCESS) throw std::runtime_error(where + ("rocRAND's status is " + show(int(status))));
}

// A Generator makes n values at each call, and goes on where the last call stopped.
struct Generator {
    rocrand_generator handle;
    size_t n;

    Generator(rocrand_rng_type type, size_t n) : n(n) { ok(rocrand_create_generator(&handle, type)); }
    ~Generator() { EXPECT(rocrand_destroy_generator(handle) == ROCRAND_STATUS_SUCCESS); }

    template <class T, class... Parameters, class... Arguments>
    auto operator()(rocrand_status (*generate)(rocrand_generator, T *, size_t, Parameters...), Arguments... arguments) {
        using Plain = std::conditional_t<std::is_same_v<T, __half>, f16, T>;
        Buffer<Plain> out(n);
        ok(generate(handle, reinterpret_cast<T *>(+out), n, Parameters(arguments)...));
        return out.read();
    }
};

template <class T, class Word, class F> static vector<T> each(const vector<Word> &words, F f) {
    return table<T>(words.size(), [&](size_t i) { return f(words[i]); });
}

// split cuts words into narrower ones, the lowest first.
template <class T> static vector<T> split(const vector<u32> &words) {
    vector<T> parts(words.size() * sizeof(u32) / sizeof(T));
    std::memcpy(parts.data(), words.data(), words.size() * sizeof(u32));
    return parts;
}

static f16 uniformHalf(u16 word) { return (word + 1) * 0x1p-16f; }

// A Deviate is a standard normal value. Rounding errors in computing it are proportional to its scale.
struct Deviate {
    Wide value, scale;
};

// boxMuller turns each pair of uniform values, a radius and a fraction of a turn, into two deviates.
template <class T> static vector<Deviate> boxMuller(const vector<T> &uniform) {
    vector<Deviate> deviates;
    for (size_t i = 0; i < uniform.size(); i += 2) {
        Wide radius = std::sqrt(-2 * std::log(Wide(uniform[i]))), angle = 2 * M_PIl * Wide(uniform[i + 1]);
        deviates.insert(deviates.end(), {{radius * std::sin(angle), radius}, {radius * std::cos(angle), radius}});
    }
    return deviates;
}

// This build's sine of a half has a select the wrong way round, and is a NaN for every finite angle on any GPU.
template <class T> static vector<T> cosines(const vector<T> &pairs) {
    return table<T>(pairs.size() / 2, [&](size_t i) { return pairs[2 * i + 1]; });
}

enum Shape { normal, logNormal };

// These pass through approximate functions, so each value may be a few roundings from its definition.
template <class T> static void expectNear(Shape shape, const vector<T> &got, const vector<Deviate> &want, Where where = {}) {
    constexpr Wide epsilon = sizeof(T) == 2 ? 0x1p-10 : sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;
    for (size_t i = 0; i < got.size(); i++) {
        Wide value = shape == logNormal ? std::log(Wide(got[i])) : Wide(got[i]), exact = mean + deviation * want[i].value;
        if (!(std::fabs(value - exact) <= epsilon * (8 * deviation * want[i].scale + (shape == logNormal ? 3 : 1))))
            return fail("deviate " + std::to_string(i) + " is " + show(value) + ", want " + show(exact), where);
    }
}

// A Poisson holds the tables that rocRAND computes on the host, copied back.
struct Poisson : rocrand_discrete_distribution_st {
    explicit Poisson(double lambda) {
        rocrand_discrete_distribution tables;
        ok(rocrand_create_poisson_distribution(lambda, &tables));
        ok(hipMemcpy(static_cast<rocrand_discrete_distribution>(this), tables, sizeof *tables, hipMemcpyDeviceToHost));
        fetch(alias, aliases), fetch(probability, probabilities), fetch(cdf, sums);
        ok(rocrand_destroy_discrete_distribution(tables));
    }

private:
    template <class T> void fetch(T *&pointer, vector<T> &copy) {
        copy.resize(size);
        ok(hipMemcpy(copy.data(), pointer, size * sizeof(T), hipMemcpyDeviceToHost));
        pointer = copy.data();
    }

    vector<u32> aliases;
    vector<double> probabilities, sums;
};

// expectPseudorandom checks each distribution. MRG32k3a's words stop short of 2^32, so it scales them its own way.
static void expectPseudorandom(rocrand_rng_type type, size_t n, Sequence take) {
    const bool mrg = type == ROCRAND_RNG_PSEUDO_MRG32K3A;
    Generator generate(type, n);
    ok(rocrand_set_seed(generate.handle, seed));

    auto words = [&](size_t draws) {
        return each<u32>(take(draws, 1), [&](u32 w) { return mrg ? definition::mrg_uniform_distribution_uint(w) : w; });
    };
    auto halves = [&] { return each<f16>(split<u16>(words(n / 2)), uniformHalf); };
    auto floats = [&](int width) {
        return each<float>(take(n / width, width), mrg ? definition::mrg_uniform_distribution : definition::uniform_distribution);
    };
    // doubles joins pairs of words into 53 bits, in one way for uniform values and in another for normal ones.
    auto doubles = [&](int width, u64 join(u64, u64)) {
        auto w = take(n / width, 2 * width);
        return table<double>(n, [&](size_t i) { return (join(w[2 * i], w[2 * i + 1]) + 1) * 0x1p-53; });
    };
    auto doubleDeviates = [&] {
        return mrg ? boxMuller(floats(2)) : boxMuller(doubles(2, [](u64 a, u64 b) { return a ^ b << 21; }));
    };

    expectSame(generate(rocrand_generate), words(n));
    expectSame(generate(rocrand_generate_short), split<u16>(words(n / 2)));
    expectSame(generate(rocrand_generate_char), split<u8>(words(n / 4)));
    expectSame(generate(rocrand_generate_uniform_half), halves());
    expectSame(generate(rocrand_generate_uniform), floats(1));
    expectSame(generate(rocrand_generate_uniform_double),
               mrg ? each<double>(take(n, 1), definition::mrg_uniform_distribution_double)
                   : doubles(1, [](u64 a, u64 b) { return a | b >> 11 << 32; }));
    expectNear(normal, cosines(generate(rocrand_generate_normal_half, mean, deviation)), cosines(boxMuller(halves())));
    expectNear(normal, generate(rocrand_generate_normal, mean, deviation), boxMuller(floats(2)));
    expectNear(normal, generate(rocrand_generate_normal_double, mean, deviation), doubleDeviates());
    expectNear(logNormal, cosines(generate(rocrand_generate_log_normal_half, mean, deviation)), cosines(boxMuller(halves())));
    expectNear(logNormal, generate(rocrand_generate_log_normal, mean, deviation), boxMuller(floats(2)));
    expectNear(logNormal, generate(rocrand_generate_log_normal_double, mean, deviation), doubleDeviates());
    for (double lambda : {3.5, 4000.0}) {
        Poisson poisson(lambda);
        expectSame(generate(rocrand_generate_poisson, lambda),
                   each<u32>(words(n), [&](u32 w) { return definition::discrete_alias(w, poisson); }));
    }
}

// inverted approximates the inverse of the normal distribution as rocRAND does. That takes
// the root of a difference of terms near 4, which magnifies errors when it is small.
template <class T> static vector<Deviate> inverted(const vector<T> &uniform) {
    return each<Deviate>(uniform, [](T p) {
        Wide value = ROCRAND_SQRT2 * definition::roc_d_erfinv(2 * p - 1);
        return Deviate{value, std::fabs(value) + 1 / std::fabs(value)};
    });
}

template <class Word> static void expectSobol(rocrand_rng_type type, size_t points) {
    constexpr int bits = 8 * sizeof(Word);
    u64 offset = 1000000007;
    Generator generate(type, points * sobolDimensions);
    ok(rocrand_set_quasi_random_generator_dimensions(generate.handle, sobolDimensions));
    ok(rocrand_set_offset(generate.handle, offset));

    auto words = [&] { return sobol<Word>(std::exchange(offset, offset + points), points); };
    auto top = [&](auto narrow) { return each<decltype(narrow)>(words(), [](Word w) { return w >> (bits - 8 * sizeof narrow); }); };
    auto floats = [&] { return each<float>(words(), definition::uniform_distribution); };
    auto doubles = [&] { return each<double>(words(), [](Word w) { return definition::uniform_distribution_double(w); }); };

    expectSame(generate(rocrand_generate), top(u32()));
    expectSame(generate(rocrand_generate_short), top(u16()));
    expectSame(generate(rocrand_generate_char), top(u8()));
    expectSame(generate(rocrand_generate_uniform_half), each<f16>(top(u16()), uniformHalf));
    expectSame(generate(rocrand_generate_uniform_double), doubles());
    expectNear(normal, generate(rocrand_generate_normal_double, mean, deviation), inverted(doubles()));
    Poisson poisson(40);
    expectSame(generate(rocrand_generate_poisson, 40),
               each<u32>(words(), [&](Word w) { return definition::discrete_cdf(w, poisson); }));
    if (bits == 64) return; // this version makes the rest from the low half of each word, which is zero
    expectNear(logNormal, generate(rocrand_generate_log_normal_double, mean, deviation), inverted(doubles()));
    expectSame(generate(rocrand_generate_uniform), floats());
    expectNear(normal, generate(rocrand_generate_normal_half, mean, deviation), inverted(floats()));
    expectNear(normal, generate(rocrand_generate_normal, mean, deviation), inverted(floats()));
    expectNear(logNormal, generate(rocrand_generate_log_normal_half, mean, deviation), inverted(floats()));
    expectNear(logNormal, generate(rocrand_generate_log_normal, mean, deviation), inverted(floats()));
}

// The pseudorandom generators launch 2^17 lanes or more, however few values are asked for.
constexpr size_t many = (1 << 17) + 1004;

CASE(xorwow_large) { expectPseudorandom(ROCRAND_RNG_PSEUDO_XORWOW, many, interleaved<rocrand_device::xorwow_engine>(seed)); }
CASE(mrg32k3a_large) { expectPseudorandom(ROCRAND_RNG_PSEUDO_MRG32K3A, many, interleaved<rocrand_device::mrg32k3a_engine>(seed)); }
CASE(mtgp32_large) { expectPseudorandom(ROCRAND_RNG_PSEUDO_MTGP32, many, mtgp32(seed)); }
CASE(philox_large) { expectPseudorandom(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, many, philox(seed)); }
CASE(sobol32) { expectSobol<u32>(ROCRAND_RNG_QUASI_SOBOL32, 1001); }
CASE(sobol64) { expectSobol<u64>(ROCRAND_RNG_QUASI_SOBOL64, 1001); }
