// The words that rocRAND's generators make, in the order that its kernels use them.
#pragma once

// A Sequence returns the words of the next draws. A draw takes width words from one lane.
using Sequence = std::function<vector<u32>(size_t draws, int width)>;

// interleaved deals draws to 2^17 of rocRAND's own engines, each a subsequence ahead of the last.
template <class Engine> Sequence interleaved(u64 seed) {
    vector<Engine> engines(1 << 17, Engine(seed, 0, 0));
    for (size_t i = 1; i < engines.size(); i++) (engines[i] = engines[i - 1]).discard_subsequence(1);
    return [engines, turn = size_t(0)](size_t draws, int width) mutable {
        auto words = table<u32>(draws * width, [&](size_t i) { return engines[(turn + i / width) % engines.size()](); });
        turn += draws;
        return words;
    };
}

// philox is Philox-4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
inline Sequence philox(u64 seed) {
    return [seed, position = u64(0)](size_t draws, int width) mutable {
        return table<u32>(draws * width, [&](size_t) {
            std::array<u32, 4> x = {u32(position / 4)};
            for (u32 round = 0; round < 10; round++) {
                u32 key0 = seed + round * 0x9e3779b9, key1 = (seed >> 32) + round * 0xbb67ae85;
                u64 p = 0xd2511f53ull * x[0], q = 0xcd9e8d57ull * x[2];
                x = {u32(q >> 32) ^ x[1] ^ key0, u32(q), u32(p >> 32) ^ x[3] ^ key1, u32(p)};
            }
            return x[position++ % 4];
        });
    };
}

// A Twister is the recurrence of Saito and Matsumoto, "Variants of Mersenne Twister suitable for
// graphic processors" (2013), a word at a time. rocRAND has no form of it for the host.
class Twister {
public:
    Twister(const mtgp32_params_fast_t &p, u32 seed) : p(p), x(MTGP_N) {
        rocrand_device::rocrand_mtgp32_init_state(x.data(), &p, seed);
    }

    u32 operator()() {
        size_t i = x.size() - MTGP_N;
        u32 mixed = (x[i] & p.mask) ^ x[i + 1], helper = x[i + p.pos - 1];
        mixed ^= mixed << p.sh1 ^ x[i + p.pos] >> p.sh2;
        x.push_back(mixed ^ p.tbl[mixed % 16]);
        return x.back() ^ p.tmp_tbl[(helper ^ helper >> 8 ^ helper >> 16 ^ helper >> 24) % 16];
    }

private:
    const mtgp32_params_fast_t &p;
    vector<u32> x;
};

// mtgp32 gives each of 512 workgroups a twister, which makes a word for all 256 lanes at once.
inline Sequence mtgp32(u64 seed) {
    constexpr size_t groups = 512, group = 256;
    vector<Twister> twisters;
    for (u32 i = 0; i < groups; i++) twisters.emplace_back(mtgp32dc_params_fast_11213[i], (seed ^ seed >> 32) + i + 1);
    return [twisters](size_t draws, int width) mutable {
        vector<u32> words((draws + group) * width);
        for (size_t first = 0; first < draws; first += group)
            for (int k = 0; k < width; k++)
                for (size_t i = first; i < first + group; i++) words[i * width + k] = twisters[first / group % groups]();
        words.resize(draws * width);
        return words;
    };
}

constexpr int sobolDimensions = 4;

// sobol returns points of Sobol's sequence in Gray-code order, one dimension after another. The polynomials
// and first direction numbers are from Joe and Kuo, "Constructing Sobol sequences with better two-dimensional
// projections" (2008).
template <class Word> vector<Word> sobol(u64 first, size_t points) {
    constexpr int bits = 8 * sizeof(Word);
    struct {
        u32 polynomial;
        vector<Word> m;
    } dimensions[sobolDimensions] = {{0, vector<Word>(bits, 1)}, {0b11, {1}}, {0b111, {1, 3}}, {0b1011, {1, 3, 1}}};

    vector<Word> words;
    for (auto &[polynomial, m] : dimensions) {
        for (int degree = m.size(), k = degree; k < bits; k++) {
            m.push_back(m[k - degree]);
            for (int j = 1; j <= degree; j++)
                if (polynomial >> (degree - j) & 1) m[k] ^= m[k - j] << j;
        }
        for (u64 i = first; i < first + points; i++) {
            words.push_back(0);
            for (int k = 0; k < bits; k++)
                if ((i ^ i >> 1) >> k & 1) words.back() ^= m[k] << (bits - 1 - k);
        }
    }
    return words;
}
