// Shuffles, votes and DPP.
#include <numeric>

#include "../harness.h"

template <class F> __global__ void acrossLanes(const u64 *in, u64 *out, F f) {
    out[threadIdx.x] = f(in[threadIdx.x], threadIdx.x % lanes);
}

template <class Device, class Host> static void expectAcrossLanes(Device device, Host host, Where where = {}) {
    auto data = randomInts<u64>(3 * lanes);
    Buffer<u64> in(data), out(data.size());
    acrossLanes<<<1, data.size()>>>(in, out, device);
    expectSame(out.read(), table<u64>(data.size(), [&](u32 i) { return host(&data[i - i % lanes], i % lanes); }),
               where);
}

// ACROSS checks an expression of a lane's x against a definition that sees the x of the whole wave.
#define ACROSS(expression, definition)                                              \
    expectAcrossLanes([] __device__(u64 x, u32 lane) -> u64 { return expression; }, \
                      [](const u64 *wave, u32 lane) -> u64 { return definition; })

__device__ inline u64 butterflySum(u64 x) {
    for (int distance = lanes / 2; distance > 0; distance /= 2) x += __shfl_xor(x, distance);
    return x;
}

CASE(shuffles) {
    ACROSS(__shfl(u32(x), 17), u32(wave[17]));
    ACROSS(__shfl(x, x % lanes), wave[wave[lane] % lanes]);
    ACROSS(__shfl(u32(x), 3, 8), u32(wave[lane / 8 * 8 + 3]));
    ACROSS(__shfl_up(u32(x), 5), u32(wave[lane < 5 ? lane : lane - 5]));
    ACROSS(__shfl_down(u32(x), 3, 16), u32(wave[lane % 16 < 13 ? lane + 3 : lane]));
    ACROSS(lane % 2 ? __shfl_xor(x, 6) : 0, lane % 2 ? wave[lane ^ 6] : 0);
    ACROSS(butterflySum(x), std::accumulate(wave, wave + lanes, 0ull));
    constexpr u32 reach = RDNA3 ? 32 : lanes;
    ACROSS(u32(__builtin_amdgcn_ds_permute((lane * 5 % lanes) * 4, x)),
           u32(wave[lane / reach * reach + lane * 13 % reach])); // 5 * 13 = 1, modulo 64
    ACROSS(u32(__builtin_amdgcn_ds_swizzle(x, 9 << 10 | 0x1f)), u32(wave[lane ^ 9]));
    ACROSS(u32(__builtin_amdgcn_readlane(x, lanes - 23)), u32(wave[lanes - 23]));
    ACROSS(lane >= 19 ? u32(__builtin_amdgcn_readfirstlane(x)) : 0, lane >= 19 ? u32(wave[19]) : 0);
}

static u64 oddLanes(const u64 *wave) {
    u64 mask = 0;
    for (int lane = 0; lane < lanes; lane++) mask |= (wave[lane] & 1) << lane;
    return mask;
}

CASE(votes) {
    ACROSS(__lane_id(), lane);
    ACROSS(__ballot(x & 1), oddLanes(wave));
    ACROSS(lane < lanes - 9 ? __ballot(x & 1) : 0, lane < lanes - 9 ? oddLanes(wave) % (1ull << (lanes - 9)) : 0);
    ACROSS(__popcll(__ballot(x & 1) & __lanemask_lt()), __builtin_popcountll(oddLanes(wave) & ((1ull << lane) - 1)));
    ACROSS(__any(lane == lanes - 1) | __any(lane >= lanes) << 1 | __all(lane < lanes) << 2 | __all(lane < lanes - 1) << 3, 0b0101);
}

enum DPP {
    quadReversed = 0x1b,
    rowShiftLeft = 0x100,
    rowShiftRight = 0x110,
    rowRotateRight = 0x120,
    waveShiftRight = 0x138,
    rowMirror = 0x140,
    rowBroadcast15 = 0x142,
    rowBroadcast31 = 0x143,
    rowShare = 0x150,
    rowXorMask = 0x160
};

template <int control, int rows = 0xf, int banks = 0xf> __device__ u32 moved(u32 x, u32 otherwise = 0) {
    return __builtin_amdgcn_update_dpp(otherwise, x, control, rows, banks, false);
}

__device__ inline u32 runningSum(u32 x) {
    x += moved<rowShiftRight + 1>(x);
    x += moved<rowShiftRight + 2>(x);
    x += moved<rowShiftRight + 4>(x);
    x += moved<rowShiftRight + 8>(x);
#if CDNA
    x += moved<rowBroadcast15, 0b1010>(x);
    return x + moved<rowBroadcast31, 0b1100>(x);
#else
    u32 rowBefore = __builtin_amdgcn_permlanex16(0u, x, -1, -1, false, false);
    x += __lane_id() & 16 ? rowBefore : 0;
    u32 halfBefore = __builtin_amdgcn_readlane(x, 31);
    return x + (__lane_id() & 32 ? halfBefore : 0);
#endif
}

CASE(dpp) {
    ACROSS(moved<quadReversed>(x), u32(wave[lane ^ 3]));
    ACROSS(moved<rowShiftLeft + 3>(x, 7), lane % 16 < 13 ? u32(wave[lane + 3]) : 7);
    ACROSS(moved<rowRotateRight + 5>(x), u32(wave[lane / 16 * 16 + (lane + 11) % 16]));
    ACROSS(moved<rowShare + 6>(x), u32(wave[lane / 16 * 16 + 6]));
#if CDNA
    ACROSS(moved<waveShiftRight>(x, 7), lane ? u32(wave[lane - 1]) : 7);
#else
    ACROSS(moved<rowXorMask + 9>(x), u32(wave[lane ^ 9]));
    ACROSS(u32(__builtin_amdgcn_mov_dpp8(u32(x), 001234567)), u32(wave[lane ^ 7]));
    ACROSS(u32(__builtin_amdgcn_permlane16(0u, u32(x), 0x87654321, 0x0fedcba9, false, false)), u32(wave[lane / 16 * 16 + (lane + 1) % 16]));
#endif
    ACROSS((moved<rowMirror, 0b0110, 0b1001>(x, 7)),
           0b0110 >> lane / 16 & 0b1001 >> lane / 4 % 4 & 1 ? u32(wave[lane ^ 15]) : 7);
    ACROSS(runningSum(x), u32(std::accumulate(wave, wave + lane + 1, 0ull)));
}
