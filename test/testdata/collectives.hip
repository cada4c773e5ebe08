// RCCL's collectives on all GPUs, compared with the host's sums and copies.
#include <rccl/rccl.h>

#include <deque>

#include "peers.h"

static void ok(ncclResult_t status, Where where = {}) {
    if (status != ncclSuccess) throw std::runtime_error(where + ncclGetErrorString(status));
}

static int countGPUs() {
    int n;
    ok(hipGetDeviceCount(&n));
    return n;
}

// Floats of this size add up exactly in any order.
static float input(int rank, size_t i) { return (i * 2654435761u + rank * 40503u) % 4099; }

struct Rank {
    int number, of;
    ncclComm_t comm;

    float sum(size_t i) const {
        float total = 0;
        for (int rank = 0; rank < of; rank++) total += input(rank, i);
        return total;
    }
};

// A Collective takes n elements for each rank, and gives up to as many.
struct Collective {
    void (*start)(const Rank &, float *in, float *out, size_t n, hipStream_t);
    vector<float> (*want)(const Rank &, size_t n);
};

static const Collective collectives[] = {
    {
        [](auto &r, auto in, auto out, auto n, auto s) { ok(ncclAllReduce(in, out, n, ncclFloat, ncclSum, r.comm, s)); },
        [](auto &r, auto n) { return table<float>(n, [&](size_t i) { return r.sum(i); }); },
    },
    {
        [](auto &r, auto in, auto out, auto n, auto s) { ok(ncclAllGather(in, out, n, ncclFloat, r.comm, s)); },
        [](auto &r, auto n) { return table<float>(n * r.of, [&](size_t i) { return input(i / n, i % n); }); },
    },
    {
        [](auto &r, auto in, auto out, auto n, auto s) {
            ok(ncclReduceScatter(in, out, n, ncclFloat, ncclSum, r.comm, s));
        },
        [](auto &r, auto n) { return table<float>(n, [&](size_t i) { return r.sum(r.number * n + i); }); },
    },
    {
        [](auto &r, auto in, auto out, auto n, auto s) { ok(ncclBroadcast(in, out, n, ncclFloat, 1, r.comm, s)); },
        [](auto &, auto n) { return table<float>(n, [&](size_t i) { return input(1, i); }); },
    },
    {
        [](auto &r, auto in, auto out, auto n, auto s) {
            ok(ncclSend(in, n, ncclFloat, (r.number + 1) % r.of, r.comm, s));
            ok(ncclRecv(out, n, ncclFloat, (r.number + r.of - 1) % r.of, r.comm, s));
        },
        [](auto &r, auto n) { return table<float>(n, [&](size_t i) { return input((r.number + r.of - 1) % r.of, i); }); },
    },
};

// test runs a collective on those ranks that this process has.
static void test(const vector<Rank> &ranks, const Collective &c, size_t n) {
    std::deque<Buffer<float>> in, out;
    std::deque<Stream> streams;
    for (const Rank &r : ranks) {
        ok(hipSetDevice(r.number));
        in.emplace_back(table<float>(n * r.of, [&](size_t i) { return input(r.number, i); }));
        out.emplace_back(c.want(r, n).size());
        streams.emplace_back();
    }
    ok(ncclGroupStart());
    for (size_t i = 0; i < ranks.size(); i++) c.start(ranks[i], in[i], out[i], n, streams[i]);
    ok(ncclGroupEnd());
    for (size_t i = 0; i < ranks.size(); i++) {
        ok(hipStreamSynchronize(streams[i]));
        expectSame(out[i].read(), c.want(ranks[i], n));
    }
}

// RCCL chooses its protocol by the size.
static void testAll(const vector<Rank> &ranks) {
    for (const Collective &c : collectives)
        for (size_t n : {3, 5000, 1000003}) test(ranks, c, n);
    for (const Rank &r : ranks) ok(ncclCommDestroy(r.comm));
}

CASE(one_process) {
    vector<ncclComm_t> comms(countGPUs());
    ok(ncclCommInitAll(comms.data(), comms.size(), nullptr));
    testAll(table<Rank>(comms.size(), [&](int i) { return Rank{i, countGPUs(), comms[i]}; }));
}

static Rank join(int number, ncclUniqueId id) {
    Rank r{number, countGPUs()};
    ok(hipSetDevice(number));
    ok(ncclCommInitRank(&r.comm, r.of, id, number));
    return r;
}

static Rank lead(std::deque<Peer> &peers, const char *peersCase) {
    ncclUniqueId id;
    ok(ncclGetUniqueId(&id));
    for (int number = 1; number < countGPUs(); number++) peers.emplace_back(peersCase).send(std::pair(number, id));
    return join(0, id);
}

static Rank follow() { return std::apply(join, parent.receive<std::pair<int, ncclUniqueId>>()); }

CASE(process_for_each_gpu) {
    std::deque<Peer> peers;
    testAll({lead(peers, "peer")});
}

CASE(peer) { testAll({follow()}); }

// This never ends by itself.
CASE(peer_dies) {
    std::deque<Peer> peers;
    Rank r = lead(peers, "idle_peer");
    test({r}, collectives[0], 3);
    peers[0].meet();
    peers[0].kill();
    test({r}, collectives[0], 3);
}

CASE(idle_peer) {
    test({follow()}, collectives[0], 3);
    parent.meet();
    pause();
}
