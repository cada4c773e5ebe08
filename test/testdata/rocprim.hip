// rocPRIM's device-wide algorithms, against the C++ standard library's. Each
// instantiation costs seconds to compile, so sizes vary more than types do.
#include "harness.h"

#include <numeric>
#include <rocprim/device/device_histogram.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/device/device_select.hpp>

// withStorage calls an algorithm twice: to learn how much storage it needs, and to run it.
template <class F> static void withStorage(F algorithm, Where where = {}) {
    size_t bytes = 0;
    ok(algorithm(nullptr, bytes), where);
    Buffer<u8> storage(bytes);
    ok(algorithm(storage, bytes), where);
    ok(hipDeviceSynchronize(), where);
}

#define RUN(algorithm, ...) \
    withStorage([&](void *storage, size_t &bytes) { return rocprim::algorithm(storage, bytes, __VA_ARGS__); })

// at gives templates the pointer that they cannot deduce from a buffer.
template <class T> static T *at(const Buffer<T> &buffer) { return buffer; }

static void expectSortedKeys(size_t n) {
    auto keys = table<float>(n, [](size_t) { return std::ldexp(randomBetween(-1, 1), int(randomBetween(-100, 100))); });
    Buffer<float> in(keys), out(n);
    RUN(radix_sort_keys, at(in), at(out), n);
    std::sort(keys.begin(), keys.end());
    expectSame(out.read(), keys);
}

// Only some bits of the keys count. Few of them make many ties, which must keep their order.
static void expectSortedPairs(size_t n, u32 beginBit, u32 endBit) {
    auto keys = randomInts<u64>(n);
    auto order = table<u32>(n, [](size_t i) { return i; });
    Buffer<u64> keysIn(keys), keysOut(n);
    Buffer<u32> valuesIn(order), valuesOut(n);
    RUN(radix_sort_pairs_desc, at(keysIn), at(keysOut), at(valuesIn), at(valuesOut), n, beginBit, endBit);
    auto digits = [&](u32 i) { return keys[i] << (64 - endBit) >> (64 - endBit + beginBit); };
    std::stable_sort(order.begin(), order.end(), [&](u32 i, u32 j) { return digits(i) > digits(j); });
    expectSame(valuesOut.read(), order);
    expectSame(keysOut.read(), table<u64>(n, [&](size_t i) { return keys[order[i]]; }));
}

// One workgroup sorts a few thousand keys. Up to 2^20 are merged, and more take a pass for each digit.
constexpr size_t mergeLimit = 1 << 20;

CASE(sort_in_one_workgroup) {
    for (size_t n : {1, 65, 2500}) expectSortedKeys(n), expectSortedPairs(n, 0, 64);
}

CASE(sort_by_merging) {
    expectSortedKeys(9001);
    expectSortedPairs(5003, 0, 64);
    expectSortedPairs(5003, 0, 9);
}

CASE(sort_by_merging_large) { expectSortedKeys(200003); }

CASE(sort_by_digits_large) {
    expectSortedKeys(mergeLimit + 77);
    expectSortedPairs(mergeLimit + 77, 25, 44);
}

// An Affine is the map from x to ax + b. Composing them is associative but not commutative.
struct Affine {
    u32 a, b;
    __host__ __device__ Affine operator+(Affine next) const { return {next.a * a, next.a * b + next.b}; }
};

// Beyond one workgroup, each looks back at its predecessors' sums, and spins until they appear.
static void expectScans(size_t n) {
    auto counts = randomInts<u32>(n);
    Buffer<u32> in(counts), out(n);
    RUN(exclusive_scan, at(in), at(out), 7u, n, rocprim::plus<u32>());
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), 7u);
    expectSame(out.read(), counts);

    // Eight bytes and a flag exceed one atomic word, so this look-back needs fences.
    auto maps = table<u64>(n, [](size_t) { return generator() | 1; });
    auto compose = [](u64 f, u64 g) { return bitsAs<u64>(bitsAs<Affine>(f) + bitsAs<Affine>(g)); };
    Buffer<u64> mapsIn(maps), mapsOut(n);
    RUN(inclusive_scan, at(mapsIn), at(mapsOut), n, compose);
    std::partial_sum(maps.begin(), maps.end(), maps.begin(), compose);
    expectSame(mapsOut.read(), maps);
}

static void expectReductions(size_t n) {
    auto terms = table<double>(n, [](size_t) { return i32(generator()) / 64.0; }); // their sums are exact in any order
    Buffer<double> in(terms), sum(1);
    RUN(reduce, at(in), at(sum), 0.5, n, rocprim::plus<double>());
    expectSame(sum.read(), {std::accumulate(terms.begin(), terms.end(), 0.5)});

    auto shorts = table<i16>(n, [](size_t) { return i16(generator()) / i16(1 + generator() % 999); });
    Buffer<i16> shortsIn(shorts), least(1);
    RUN(reduce, at(shortsIn), at(least), n, rocprim::minimum<i16>());
    expectSame(least.read(), {*std::min_element(shorts.begin(), shorts.end())});
}

static void expectSelections(size_t n) {
    auto values = table<i32>(n, [](size_t) { return generator() % 4 ? i32(generator()) : 3; });
    Buffer<i32> in(values), out(n);
    Buffer<u32> count(1);
    auto selected = [&] {
        auto all = out.read();
        all.resize(std::min<size_t>(count.read()[0], n + 1));
        return all;
    };

    auto wanted = [](i32 x) { return x % 3 != 0; };
    RUN(select, at(in), at(out), at(count), n, wanted);
    vector<i32> want;
    std::copy_if(values.begin(), values.end(), std::back_inserter(want), wanted);
    expectSame(selected(), want);

    RUN(unique, at(in), at(out), at(count), n);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    expectSame(selected(), values);
}

// Up to 2048 bins are counted in LDS, and more in global memory. Some samples fall in none.
static void expectHistograms(u32 n) {
    for (i32 bins : {1, 100, 5000}) {
        constexpr i32 low = -50, width = 7;
        auto samples = table<i32>(n, [&](size_t) { return low - 9 + generator() % (1 + generator() % (bins * width + 99)); });
        vector<u32> want(bins);
        for (i32 x : samples)
            if (x >= low && x < low + bins * width) want[(x - low) / width]++;

        Buffer<i32> in(samples), levels(table<i32>(bins + 1, [](i32 i) { return low + i * width; }));
        Buffer<u32> even(bins), ranged(bins);
        RUN(histogram_even, at(in), n, at(even), bins + 1, low, low + bins * width);
        expectSame(even.read(), want);
        RUN(histogram_range, at(in), n, at(ranged), bins + 1, at(levels));
        expectSame(ranged.read(), want);
    }
}

#define AT_EACH_SIZE(name, expect)                  \
    CASE(name) {                                    \
        for (size_t n : {1, 257, 20011}) expect(n); \
    }                                               \
    CASE(name##_large) { expect(1000003); }

AT_EACH_SIZE(scan, expectScans)
AT_EACH_SIZE(reduce, expectReductions)
AT_EACH_SIZE(select, expectSelections)
AT_EACH_SIZE(histogram, expectHistograms)
