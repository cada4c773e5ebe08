template <class Fetch>
__global__ void fetchEach(Fetch fetch, hipTextureObject_t t, const float3 *points, float *out, u32 n) {
    if (u32 i = globalID(); i < n) out[i] = fetch(t, points[i]);
}

#define FETCH(name, call) \
    struct name {         \
        __device__ float operator()(hipTextureObject_t t, float3 p) const { return call; } \
    }

// pointsAround lie up to two sizes outside the texture, on eighths of a texel, but never on the edge of one.
vector<float3> pointsAround(const Model &m) {
    auto along = [&](int axis) -> float {
        int n = m.shape.side(axis);
        if (!m.filters(axis)) return generator() % n;
        int texel = generator() % 2 ? generator() % n : int(generator() % (5 * n)) - 2 * n;
        return texel + (1 + generator() % 7) / 8.f;
    };
    return table<float3>(1000, [&](size_t) { return float3{along(0), along(1), along(2)}; });
}

template <class Fetch> void expectModel(hipResourceDesc resource, const Model &m, Where where = {}) {
    vector<float3> points = pointsAround(m), given = points;
    for (float3 &p : given)
        if (m.how.normalizedCoords)
            p = {p.x / m.shape.side(0), p.y / m.shape.side(1), m.filters(2) ? p.z / m.shape.side(2) : p.z};
    Texture texture(resource, m.how);
    Buffer<float3> in(given);
    Buffer<float> out(points.size());
    fetchEach<<<groupsFor(points.size(), 128), 128>>>(Fetch{}, texture, in, out, points.size());
    vector<float> got = out.read();
    double tolerance = m.how.filterMode == hipFilterModeLinear ? 1e-6 : 0;
    for (size_t i = 0; i < points.size(); i++)
        if (float3 p = points[i]; !(std::abs(got[i] - m.sample(p)) <= tolerance))
            return fail("mode " + show(int(m.how.addressMode[0])) + ", filter " + show(int(m.how.filterMode)) +
                            ", normalized " + show(m.how.normalizedCoords) + ": at " + show(p.x) + ", " + show(p.y) +
                            ", " + show(p.z) + " got " + show(got[i]) + ", want " + show(m.sample(p)), where);
}

template <class Fetch>
void expectEachSampler(hipResourceDesc resource, Shape shape, const vector<float> &texels, Where where) {
    for (auto filter : {hipFilterModePoint, hipFilterModeLinear}) {
        // HIP knows that the hardware cannot do this.
        if (CDNA && filter == hipFilterModeLinear && shape.depth) continue;
        for (auto mode : {hipAddressModeWrap, hipAddressModeClamp, hipAddressModeMirror, hipAddressModeBorder})
            expectModel<Fetch>(resource, {shape, texels, sampler(mode, filter, true)}, where);
        for (auto mode : {hipAddressModeClamp, hipAddressModeBorder})
            expectModel<Fetch>(resource, {shape, texels, sampler(mode, filter, false)}, where);
    }
}

template <class Fetch> void expectEachSampler(Shape shape, Where where = {}) {
    vector<float> texels = randomFloats(shape.texels());
    expectEachSampler<Fetch>(Array<float>(shape, texels), shape, texels, where);
}

FETCH(Fetch1D, tex1D<float>(t, p.x));
FETCH(Fetch2D, tex2D<float>(t, p.x, p.y));
FETCH(Fetch3D, tex3D<float>(t, p.x, p.y, p.z));
FETCH(Fetch1DLayered, tex1DLayered<float>(t, p.x, p.z));
FETCH(Fetch2DLayered, tex2DLayered<float>(t, p.x, p.y, p.z));

CASE(one_dimension) { expectEachSampler<Fetch1D>({37}); }
CASE(two_dimensions) { expectEachSampler<Fetch2D>({37, 21}); }
CASE(three_dimensions) { expectEachSampler<Fetch3D>({13, 7, 5}); }
CASE(layers_of_one_dimension) { expectEachSampler<Fetch1DLayered>({37, 0, 5, true}); }
CASE(layers_of_two_dimensions) { expectEachSampler<Fetch2DLayered>({13, 7, 5, true}); }

CASE(pitched_memory) {
    Shape shape{37, 21};
    vector<float> texels = randomFloats(shape.texels());
    size_t pitch, rowBytes = shape.width * sizeof(float);
    void *rows;
    ok(hipMallocPitch(&rows, &pitch, rowBytes, shape.height));
    ok(hipMemcpy2D(rows, pitch, texels.data(), rowBytes, rowBytes, shape.height, hipMemcpyHostToDevice));
    hipResourceDesc resource{hipResourceTypePitch2D};
    resource.res.pitch2D = {rows, hipCreateChannelDesc<float>(), size_t(shape.width), size_t(shape.height), pitch};
    expectEachSampler<Fetch2D>(resource, shape, texels, {});
    ok(hipFree(rows));
}

CASE(a_mode_for_each_axis) {
    Model m{{13, 7}, randomFloats(13 * 7), sampler(hipAddressModeMirror, hipFilterModeLinear, true)};
    m.how.addressMode[1] = hipAddressModeBorder;
    expectModel<Fetch2D>(Array<float>(m.shape, m.texels), m);
}

// The device library finds the nearest texel by a division, which is least exact in the widest texture.
CASE(nearly_the_widest) {
    for (int width : {16384, 16383, 12345}) {
        Model m{{width}, randomFloats(width), sampler(hipAddressModeClamp, hipFilterModePoint, true)};
        expectModel<Fetch1D>(Array<float>(m.shape, m.texels), m);
    }
}

// Instinct has only the plain instruction.
#if !CDNA
FETCH(Level2D, tex2DLod<float>(t, p.x, p.y, p.x));
FETCH(Level3D, tex3DLod<float>(t, p.x, p.y, p.z, p.y));
FETCH(Gradients1D, tex1DGrad<float>(t, p.x, p.y, p.z));
FETCH(Gradients2D, tex2DGrad<float>(t, p.x, p.y, {p.y, p.z}, {p.z, p.x}));
FETCH(Gradients3D, tex3DGrad<float>(t, p.x, p.y, p.z, {p.y, p.z, p.x, 0}, {p.z, p.x, p.y, 0}));

CASE(levels_and_gradients) {
    expectEachSampler<Level2D>({37, 21});
    expectEachSampler<Level3D>({13, 7, 5});
    expectEachSampler<Gradients1D>({37});
    expectEachSampler<Gradients2D>({37, 21});
    expectEachSampler<Gradients3D>({13, 7, 5});
}

constexpr int red = 1; // to HIP, though CUDA has 0

__global__ void gatherQuads(hipTextureObject_t t, float4 *out) {
    out[threadIdx.y * blockDim.x + threadIdx.x] = tex2Dgather<float4>(t, threadIdx.x + 0.25f, threadIdx.y + 0.25f, red);
}

CASE(gather) {
    Model m{{13, 7}, randomFloats(13 * 7), sampler(hipAddressModeClamp, hipFilterModeLinear, false)};
    Array<float> array(m.shape, m.texels);
    Texture texture(array, m.how);
    Buffer<float> out(4 * 16 * 8);
    gatherQuads<<<1, dim3(16, 8)>>>(texture, reinterpret_cast<float4 *>(+out));
    expectSame(out.read(), table<float>(4 * 16 * 8, [&](int i) {
        int x = i / 4 % 16, y = i / 64, corner = i % 4;
        return m.texel(x - (corner == 0 || corner == 3), y - (corner >= 2), 0);
    }));
}
#endif

__global__ void fetchByLane(const hipTextureObject_t *all, float *out) {
    out[threadIdx.x] = tex1D<float>(all[threadIdx.x % 2], threadIdx.x);
}

CASE(a_texture_for_each_lane) {
    Model first{{37}, randomFloats(37), sampler(hipAddressModeClamp, hipFilterModePoint, false)};
    Model second{{50}, randomFloats(50), sampler(hipAddressModeBorder, hipFilterModePoint, false)};
    Array<float> a(first.shape, first.texels), b(second.shape, second.texels);
    Texture even(a, first.how), odd(b, second.how);
    Buffer<hipTextureObject_t> both(vector{even.handle, odd.handle});
    Buffer<float> out(64);
    fetchByLane<<<1, 64>>>(both, out);
    expectSame(out.read(), table<float>(64, [&](int i) { return (i % 2 ? second : first).texel(i, 0, 0); }));
}

__global__ void blur(hipTextureObject_t t, hipSurfaceObject_t out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    surf2Dwrite(tex2D<float>(t, x + 0.25f, y + 1.f), out, x * sizeof(float), y);
}

// This runs long enough to be compiled as a whole, with two samplers in turn.
CASE(many_waves) {
    Shape shape{512, 256};
    vector<float> texels = randomFloats(shape.texels());
    Array<float> in(shape, texels), out(shape, texels);
    Surface surface(out);
    for (int round = 0; round < 6; round++) {
        auto mode = round % 2 ? hipAddressModeBorder : hipAddressModeClamp;
        Model m{shape, texels, sampler(mode, hipFilterModeLinear, false)};
        Texture texture(in, m.how);
        blur<<<dim3(shape.width / 16, shape.height / 16), dim3(16, 16)>>>(texture, surface);
        vector<float> got = out.read();
        for (int i = 0; i < shape.texels(); i++) {
            double want = m.sample({i % shape.width + 0.25f, i / shape.width + 1.f, 0});
            if (!(std::abs(got[i] - want) < 1e-6))
                return fail("texel " + show(i) + " is " + show(got[i]) + ", want " + show(want));
        }
    }
}
