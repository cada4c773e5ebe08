// Runs one expression on the GPU and on the host, and compares the two.
#pragma once

#include <limits>

#include "harness.h"

template <class T> struct Operands {
    T a, b, c;
    std::string text() const { return "a = " + show(a) + ", b = " + show(b) + ", c = " + show(c); }
};

template <class T> using Inputs = vector<Operands<T>>;

// inputs pairs every edge value with every other, and adds random ones. The last wave is partial.
template <class T, class Draw> Inputs<T> inputs(const vector<T> &edges, Draw draw) {
    Inputs<T> in;
    for (T a : edges)
        for (T b : edges) in.push_back({a, b, edges[generator() % edges.size()]});
    for (size_t n = in.size() + 500; in.size() < n || in.size() % lanes == 0;)
        in.push_back({T(draw()), T(draw()), T(draw())});
    return in;
}

// integers are of every length, since division and conversion take different paths for each.
template <class T> Inputs<T> integers() {
    using Limits = std::numeric_limits<T>;
    constexpr int bits = 8 * sizeof(T);
    constexpr u64 half = 1ull << bits / 2;
    constexpr T low = Limits::min(), high = Limits::max();
    vector<T> edges = {0, 1, 2, 3, T(-1), T(-2), T(half - 1), T(half), T(half + 1), low, high, T(high / 2 + 1)};
    return inputs(edges, [] {
        u64 x = generator() >> (64 - bits + generator() % bits);
        return generator() & 1 ? x : -x;
    });
}

template <class T> Inputs<T> between(double low, double high) {
    return inputs<T>({}, [=] { return randomBetween(low, high); });
}

// floats span the whole range, denormals and special values included.
template <class T> Inputs<T> floats() {
    using Limits = std::numeric_limits<T>;
    constexpr T tiny = Limits::denorm_min(), small = Limits::min(), large = Limits::max(), inf = Limits::infinity();
    constexpr T above1 = 1 + Limits::epsilon(), nan = Limits::quiet_NaN();
    vector<T> edges = {0, -T(0), 1, -1, 0.5, 1.5, -2.5, above1, tiny, small / -3, small, large, -large, inf, -inf, nan};
    return inputs(edges, [] {
        double exponent = generator() & 1 ? randomBetween(-8, 30)
                                          : randomBetween(Limits::min_exponent - Limits::digits, Limits::max_exponent);
        return std::ldexp(randomBetween(-1, 1), int(exponent));
    });
}

template <class T, class Result, class F> __global__ void evaluate(const Operands<T> *in, Result *out, u32 n, F f) {
    if (u32 i = globalID(); i < n) out[i] = f(in[i].a, in[i].b, in[i].c);
}

template <class Result, class T, class F> vector<Result> onDevice(const Inputs<T> &in, F f) {
    Buffer<Operands<T>> operands(in);
    Buffer<Result> out(in.size());
    evaluate<T, Result><<<groupsFor(in.size(), 128), 128>>>(operands, out, in.size(), f);
    return out.read();
}

template <class T, class Device, class Host>
void agree(const char *text, const Inputs<T> &in, Device device, Host host, Where where = {}) {
    using Result = decltype(+host(T(), T(), T())); // the plus turns bool into int
    vector<Result> got = onDevice<Result>(in, device);
    for (size_t i = 0; i < in.size(); i++)
        if (Result want = host(in[i].a, in[i].b, in[i].c); !same(got[i], want))
            return fail(text + (" is " + show(got[i])) + ", want " + show(want) + ", for " + in[i].text(), where);
}

// agreeWithin compares with the host's result in long double.
template <class T, class F>
void agreeWithin(double ulps, const char *text, const Inputs<T> &in, F f, Where where = {}) {
    using Limits = std::numeric_limits<T>;
    using Wide = long double;
    vector<T> got = onDevice<T>(in, f);
    for (size_t i = 0; i < in.size(); i++) {
        Wide want = f(Wide(in[i].a), Wide(in[i].b), Wide(in[i].c));
        if (same(got[i], T(want))) continue;
        Wide ulp = std::ldexp(Wide(Limits::epsilon()), std::max(std::ilogb(want), Limits::min_exponent - 1));
        if (Wide error = std::fabs(got[i] - want) / ulp; !(error <= ulps))
            return fail(text + (" is " + show(got[i])) + ", " + std::to_string(error) + " ULP from " + show(want) +
                            ", for " + in[i].text(),
                        where);
    }
}

#define OF_ABC(...) [](auto a, auto b, auto c) { return __VA_ARGS__; }

// AGREE checks that an expression of a, b and c has the same bits on both sides.
#define AGREE(in, ...)                 \
    do {                               \
        auto f = OF_ABC(__VA_ARGS__);  \
        agree(#__VA_ARGS__, in, f, f); \
    } while (0)

// MEANS checks an expression that only the GPU can run against its definition.
#define MEANS(in, expression, definition) \
    agree(#expression, in, [] __device__(auto a, auto b, auto c) { return expression; }, OF_ABC(definition))

// WITHIN checks that an expression is no more than some ULPs from the true value.
#define WITHIN(ulps, in, ...) agreeWithin(ulps, #__VA_ARGS__, in, OF_ABC(__VA_ARGS__))
