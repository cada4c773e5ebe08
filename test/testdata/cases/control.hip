// Divergence, calls and private memory.
#include "../agree.h"

#define ANYWHERE __host__ __device__ inline
#define CALLED __host__ __device__ __attribute__((noinline))

ANYWHERE u32 collatzSteps(u64 n) {
    u32 steps = 0;
    for (; n > 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

ANYWHERE u32 tangle(u32 a, u32 b, u32 c) {
    for (u32 i = 0; i < a % 11; i++) {
        if ((b >> i & 3) == 0) continue;
        for (u32 j = i; j < b % 13; j++) {
            c = c * 5 + j;
            if (c % 7 == 0) break;
            if (c % 61 == 0) return ~c;
            if (c % 53 == 0) goto out;
        }
        c ^= a;
    }
    c += b;
out:
    return c;
}

ANYWHERE u32 interpret(u32 program, u32 x, u32 y) {
    for (; program; program >>= 3) switch (program & 7) {
        case 0: x += y; break;
        case 1: x ^= x >> 7; [[fallthrough]];
        case 2: y -= x; break;
        case 3: x *= 33; break;
        case 5: y = y << 3 | x >> 29; break;
        case 6:
            if (x & 8) return y;
            break;
        default: x = ~x;
        }
    return x ^ y;
}

CASE(divergent_loops) {
    auto in = integers<u32>();
    AGREE(in, collatzSteps(a % 1000));
    AGREE(in, tangle(a, b, c));
    AGREE(in, interpret(a, b, c));
}

// Neither call is a tail call, and the depth fits HIP's default stack of 1 KiB.
CALLED u32 branchOut(u32 depth, u32 x) {
    if (depth == 0 || x % 11 == 0) return x;
    u32 left = branchOut(depth - 1, x * 3 + 1);
    return (left ^ depth) * branchOut(depth - 1, left >> 1) + x;
}

CASE(recursion) { AGREE(integers<u32>(), branchOut(a % 7, b)); }

CALLED u32 summed(u32 a, u32 b) { return a + b; }
CALLED u32 multiplied(u32 a, u32 b) { return a * b; }
CALLED u32 tangled(u32 a, u32 b) { return tangle(a, b, summed(a, 1)); }

ANYWHERE u32 callByIndex(u32 which, u32 a, u32 b) {
    u32 (*const functions[])(u32, u32) = {summed, multiplied, tangled};
    return functions[which % 3](a, b);
}

CASE(function_pointers) { AGREE(integers<u32>(), callByIndex(a, b, c)); }

struct Figure {
    u32 side;
    __host__ __device__ virtual u32 area() const { return side * side; }
};

struct Triangle : Figure {
    __host__ __device__ u32 area() const override { return side * (side + 1) / 2; }
};

CALLED u32 areaOf(const Figure &figure) { return figure.area(); }

ANYWHERE u32 eitherArea(u32 which, u32 a, u32 b) {
    Figure square;
    Triangle triangle;
    square.side = a, triangle.side = b;
    return areaOf(which & 1 ? square : triangle);
}

CASE(virtual_calls) { AGREE(integers<u32>(), eitherArea(a, b, c)); }

// A Ledger is too large for the argument registers, so it travels on the stack.
struct Ledger {
    u64 entries[20];
};

CALLED Ledger posted(Ledger ledger, u32 at, u64 amount) {
    for (u32 i = at % 20; i < 20; i += 3) ledger.entries[i] += amount * i;
    return ledger;
}

CASE(stack_arguments) { AGREE(integers<u64>(), posted(posted({{a, b, c}}, a, b), b, c).entries[c % 20]); }

template <class T, u32 n> ANYWHERE u64 shuffledSum(u64 a, u64 b) {
    T cells[n];
    for (u32 i = 0; i < n; i++) cells[i] = T(a * i + b);
    for (u32 i = 0; i < 16; i++) {
        b = b * 6364136223846793005 + 1;
        cells[u32(b >> 40) % n] ^= cells[u32(b >> 20) % n];
        a = a * 3 + cells[u32(b >> 50) % n];
    }
    return a;
}

CASE(private_arrays) {
    auto in = integers<u64>();
    AGREE(in, shuffledSum<u32, 8>(a, b)); // few enough for registers
    AGREE(in, shuffledSum<u32, 100>(a, b));
    AGREE(in, shuffledSum<i8, 99>(a, b));
    AGREE(in, shuffledSum<i16, 77>(a, b));
    AGREE(in, shuffledSum<u64, 50>(a, b));
}

// Constant indices keep all the values in registers, until there are too many.
template <u32 n> ANYWHERE u32 juggle(u32 a, u32 b, u32 rounds) {
    u32 values[n];
#pragma unroll
    for (u32 i = 0; i < n; i++) values[i] = a * (i + 1);
    for (u32 round = 0; round < rounds; round++) {
#pragma unroll
        for (u32 i = 0; i < n; i++) b = values[i] ^= b + (b >> 3);
    }
    return b;
}

CASE(spills) { AGREE(integers<u32>(), juggle<150>(a, b, c % 4)); }
