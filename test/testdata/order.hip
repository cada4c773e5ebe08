// Litmus tests of memory order between two workgroups.
//
// The two sides count upward freely and log what they see of each other, so no
// step waits for a handshake. A test repeats until the logs prove that the sides
// ran at the same time. Otherwise, taking turns would pass it.
#include <chrono>

#include "harness.h"

constexpr u32 steps = 20'000;
constexpr u32 apart = 64; // words between the sides' variables, so that they share no cache line

// overlap counts the steps before and after which the other side had moved on.
static size_t overlap(const u32 *seen) {
    size_t n = 0;
    for (u32 i = 2; i < steps; i++) n += seen[i - 1] < seen[i] && seen[i] < seen[i + 1];
    return n;
}

template <class Round> static void repeatUntilOverlapped(Round round) {
    constexpr size_t enough = 20'000;
    auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    for (size_t total = 0; total < enough && !failed; total += round())
        if (std::chrono::steady_clock::now() > deadline)
            return fail("the sides overlapped in only " + std::to_string(total) + " steps");
}

template <int order> __device__ u32 load(u32 *word) { return __hip_atomic_load(word, order, __HIP_MEMORY_SCOPE_AGENT); }
template <int order> __device__ void store(u32 *word, u32 x) {
    __hip_atomic_store(word, x, order, __HIP_MEMORY_SCOPE_AGENT);
}

// meet keeps the first side from finishing before the second has started.
__device__ void meet(u32 *arrivals) {
    if (threadIdx.x == 0) atomicAdd(arrivals, 1);
    while (load<__ATOMIC_RELAXED>(arrivals) < 2) {}
}

enum class Ordering { atomics, fences };

template <Ordering by> __global__ void storeThenLoad(u32 *words, u32 *logs) {
    u32 *mine = &words[blockIdx.x * apart], *theirs = &words[(1 - blockIdx.x) * apart],
        *seen = &logs[blockIdx.x * (steps + 1)];
    meet(&words[2 * apart]);
    for (u32 step = 1; step <= steps; step++) {
        if constexpr (by == Ordering::atomics) {
            store<__ATOMIC_SEQ_CST>(mine, step);
            seen[step] = load<__ATOMIC_SEQ_CST>(theirs);
        } else {
            store<__ATOMIC_RELAXED>(mine, step);
            __threadfence();
            seen[step] = load<__ATOMIC_RELAXED>(theirs);
        }
    }
}

// If one side stores i and then misses the other's j, the other must see i once it has stored j.
template <Ordering by> static size_t storeBufferingRound() {
    Buffer<u32> words(vector<u32>(3 * apart)), logs(2 * (steps + 1));
    storeThenLoad<by><<<2, 1>>>(words, logs);
    auto seen = logs.read();
    const u32 *first = &seen[0], *second = &seen[steps + 1];
    for (u32 i = 1; i <= steps && !failed; i++)
        if (u32 j = first[i] + 1; j <= steps && second[j] < i)
            fail("steps " + std::to_string(i) + " and " + std::to_string(j) + " each missed the other's store");
    return overlap(first);
}

CASE(store_buffering_atomics) { repeatUntilOverlapped(storeBufferingRound<Ordering::atomics>); }
CASE(store_buffering_fences) { repeatUntilOverlapped(storeBufferingRound<Ordering::fences>); }

// Each lane of the sender writes a word of the message. Each lane of the receiver reads the word of the
// opposite lane, so that an engine which ran part of a wave ahead of the rest would be caught.
template <Ordering by> __global__ void passMessages(u32 *words, u32 *messages, u32 *seen, u32 *stale) {
    constexpr bool fenced = by == Ordering::fences;
    meet(&words[apart]);
    for (u32 step = 1; step <= steps; step++) {
        if (blockIdx.x == 0) {
            messages[step * lanes + threadIdx.x] = step;
            __builtin_amdgcn_wave_barrier();
            if (fenced) __threadfence();
            if (threadIdx.x == 0) store<fenced ? __ATOMIC_RELAXED : __ATOMIC_RELEASE>(words, step);
        } else {
            u32 latest = seen[step] = load<fenced ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE>(words);
            if (fenced) __threadfence();
            if (messages[latest * lanes + lanes - 1 - threadIdx.x] != latest) *stale = latest;
        }
    }
}

template <Ordering by> static size_t messagePassingRound() {
    Buffer<u32> words(vector<u32>(2 * apart)), messages(vector<u32>((steps + 1) * lanes)), seen(steps + 1),
        stale(vector<u32>(1));
    passMessages<by><<<2, lanes>>>(words, messages, seen, stale);
    if (u32 step = stale.read()[0]) fail("flag " + std::to_string(step) + " arrived before its message");
    return overlap(seen.read().data());
}

CASE(message_passing_atomics) { repeatUntilOverlapped(messagePassingRound<Ordering::atomics>); }
CASE(message_passing_fences) { repeatUntilOverlapped(messagePassingRound<Ordering::fences>); }

// rocPRIM's scans publish a flag and a sum as one word of up to 16 bytes, which the hardware never tears.
template <int dwords> __global__ void passWords(u32 *words, u32 *seen, u32 *torn, u32 spread) {
    using Word = u32 __attribute__((ext_vector_type(dwords)));
    auto *word = (volatile Word *)words + threadIdx.x * spread;
    u32 *done = &words[7 * apart];
    meet(&words[8 * apart]);
    if (blockIdx.x == 0) {
        // Storing is so much faster than reading that a fixed count could end before the reader begins.
        for (u32 first = 1; !load<__ATOMIC_RELAXED>(done); first += steps) {
            for (u32 step = 0; step < steps; step++) {
                *(Word *)word = first + step;
                asm volatile("" ::: "memory");
            }
        }
        return;
    }
    for (u32 step = 1; step <= steps; step++) {
        Word x = *word;
        if (x[0] != x[dwords - 1]) *torn = step;
        seen[step] = x[0];
    }
    store<__ATOMIC_RELAXED>(done, 1);
}

// One address, and runs of them that leave part of a host vector out or fill a wave.
template <int dwords> static size_t wholeWordsRound() {
    size_t least = steps;
    for (auto [spread, items] : {std::pair(0, 3), {1, 3}, {1, lanes}}) {
        Buffer<u32> words(vector<u32>(9 * apart)), seen(steps + 1), torn(vector<u32>(1));
        passWords<dwords><<<2, items>>>(words, seen, torn, spread);
        if (u32 step = torn.read()[0]) fail("read " + std::to_string(step) + " saw parts of two stores");
        least = std::min(least, overlap(seen.read().data()));
    }
    return least;
}

CASE(whole_words_of_8_bytes) { repeatUntilOverlapped(wholeWordsRound<2>); }
CASE(whole_words_of_16_bytes) { repeatUntilOverlapped(wholeWordsRound<4>); }

// The control, for one host thread: sides that take turns must not count as overlapping.
CASE(turns_do_not_overlap) {
    EXPECT(storeBufferingRound<Ordering::atomics>() == 0);
    EXPECT(messagePassingRound<Ordering::atomics>() == 0);
}
