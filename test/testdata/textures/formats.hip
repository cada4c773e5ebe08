template <class T> __global__ void readTexels(hipTextureObject_t array, hipTextureObject_t linear, T *out, int width) {
    int i = threadIdx.x;
    out[i] = tex2D<T>(array, i % width + 0.5f, i / width + 0.5f);
    out[blockDim.x + i] = tex1Dfetch<T>(linear, i);
}

constexpr Shape small{13, 7};

// readBothWays returns the texels as an array gives them, and then as linear memory does.
template <class Out, class In> vector<Out> readBothWays(const vector<In> &texels, hipTextureDesc how) {
    Array<In> array(small, texels);
    Buffer<In> memory(texels);
    Texture ofArray(array, how), ofMemory(linearMemory<In>(memory, texels.size()), how);
    Buffer<Out> out(2 * texels.size());
    readTexels<Out><<<1, texels.size()>>>(ofArray, ofMemory, out, small.width);
    return out.read();
}

template <class To, class From> vector<To> viewAs(const vector<From> &v) {
    auto *first = reinterpret_cast<const To *>(v.data());
    return {first, first + v.size() * sizeof(From) / sizeof(To)};
}

template <class T> vector<T> twice(vector<T> v) {
    return table<T>(2 * v.size(), [&](size_t i) { return v[i % v.size()]; });
}

template <class T> vector<T> randomTexels(size_t n) { return viewAs<T>(randomInts<u8>(n * sizeof(T))); }

template <class T> void expectUnchanged(Where where = {}) {
    vector<T> texels = randomTexels<T>(small.texels());
    expectSame(viewAs<u8>(readBothWays<T>(texels, {})), viewAs<u8>(twice(texels)), where);
}

CASE(elements) {
    expectUnchanged<u8>();
    expectUnchanged<char2>();
    expectUnchanged<uchar4>();
    expectUnchanged<i16>();
    expectUnchanged<ushort2>();
    expectUnchanged<short4>();
    expectUnchanged<i32>();
    expectUnchanged<uint2>();
    expectUnchanged<int4>();
    expectUnchanged<float2>();
    expectUnchanged<float4>();
}

template <class Scalar, class T, class Floats> void expectNormalized(Where where = {}) {
    vector<Scalar> codes = randomInts<Scalar>(small.texels() * sizeof(T) / sizeof(Scalar));
    codes[0] = std::numeric_limits<Scalar>::min(), codes[1] = std::numeric_limits<Scalar>::max();
    hipTextureDesc how{};
    how.readMode = hipReadModeNormalizedFloat;
    auto want = table<float>(codes.size(), [&](size_t i) { return std::max(-1.f, float(codes[i]) / codes[1]); });
    expectSame(viewAs<float>(readBothWays<Floats>(viewAs<T>(codes), how)), twice(want), where);
}

CASE(normalized_floats) {
    expectNormalized<u8, uchar4, float4>();
    expectNormalized<i8, char2, float2>();
    expectNormalized<u16, ushort2, float2>();
    expectNormalized<i16, short4, float4>();
}

CASE(halves) {
    auto halves = table<f16>(2 * small.texels(), [](size_t) { return f16(randomBetween(-100, 100)); });
    Buffer<f16> memory(halves);
    hipResourceDesc resource = linearMemory(reinterpret_cast<float *>(+memory), small.texels());
    resource.res.linear.desc = {16, 16, 0, 0, hipChannelFormatKindFloat};
    Array<float2> unused(small, vector<float2>(small.texels()));
    Texture ofArray(unused), ofMemory(resource);
    Buffer<float2> out(2 * small.texels());
    readTexels<float2><<<1, small.texels()>>>(ofArray, ofMemory, out, small.width);
    vector<float> got = viewAs<float>(out.read());
    expectSame({got.begin() + halves.size(), got.end()}, vector<float>(halves.begin(), halves.end()));
}

CASE(srgb) {
    vector<u8> codes = table<u8>(4 * small.texels(), [](size_t i) { return i; });
    Array<uchar4> array(small, viewAs<uchar4>(codes));
    Buffer<float4> unused(vector<float4>(small.texels()));
    hipTextureDesc how{};
    how.readMode = hipReadModeNormalizedFloat, how.sRGB = 1;
    Texture ofArray(array, how), ofMemory(linearMemory<float4>(unused, small.texels()));
    Buffer<float4> out(2 * small.texels());
    readTexels<float4><<<1, small.texels()>>>(ofArray, ofMemory, out, small.width);
    vector<float> got = viewAs<float>(out.read());
    for (size_t i = 0; i < codes.size(); i++) {
        double x = codes[i] / 255.0, want = i % 4 == 3 ? x : x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
        if (!(std::abs(got[i] - want) < 1e-7)) return fail("code " + show(codes[i]) + " gives " + show(got[i]));
    }
}

__global__ void fetchAround(hipTextureObject_t t, int *out) { out[threadIdx.x] = tex1Dfetch<int>(t, threadIdx.x - 8); }

CASE(fetch_outside) {
    Buffer<int> memory(table<int>(64, [](int i) { return i + 1; })), out(64);
    Texture texture(linearMemory<int>(memory, 40));
    fetchAround<<<1, 64>>>(texture, out);
    expectSame(out.read(), table<int>(64, [](int i) { return 8 <= i && i < 48 ? i - 7 : 0; }));
}
