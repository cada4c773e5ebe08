template <class T> __global__ void readTexels(hipTextureObject_t t, bool linear, T *out, int width) {
    int i = threadIdx.x;
    out[i] = linear ? tex1Dfetch<T>(t, i) : tex2D<T>(t, i % width + 0.5f, i / width + 0.5f);
}

constexpr Shape small{13, 7};

template <class T> vector<T> readAll(hipResourceDesc resource, hipTextureDesc how = {}) {
    Texture texture(resource, how);
    Buffer<T> out(small.texels());
    readTexels<T><<<1, small.texels()>>>(texture, resource.resType == hipResourceTypeLinear, out, small.width);
    return out.read();
}

template <class To, class From> vector<To> viewAs(const vector<From> &v) {
    auto *first = reinterpret_cast<const To *>(v.data());
    return {first, first + v.size() * sizeof(From) / sizeof(To)};
}

// expectBothWays reads some texels from an array, and from linear memory.
template <class Out, class In, class Scalar>
void expectBothWays(const vector<In> &texels, hipTextureDesc how, const vector<Scalar> &want, Where where) {
    Array<In> array(small, texels);
    Buffer<In> memory(texels);
    for (hipResourceDesc resource : {hipResourceDesc(array), linearMemory<In>(memory, texels.size())})
        expectSame(viewAs<Scalar>(readAll<Out>(resource, how)), want, where);
}

template <class T> void expectUnchanged(Where where = {}) {
    vector<u8> bytes = randomInts<u8>(small.texels() * sizeof(T));
    expectBothWays<T>(viewAs<T>(bytes), {}, bytes, where);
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
    expectBothWays<Floats>(viewAs<T>(codes), how, want, where);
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
    expectSame(viewAs<float>(readAll<float2>(resource)), vector<float>(halves.begin(), halves.end()));
}

CASE(srgb) {
    vector<u8> codes = table<u8>(4 * small.texels(), [](size_t i) { return i; });
    Array<uchar4> array(small, viewAs<uchar4>(codes));
    hipTextureDesc how{};
    how.readMode = hipReadModeNormalizedFloat, how.sRGB = 1;
    vector<float> got = viewAs<float>(readAll<float4>(array, how));
    for (size_t i = 0; i < codes.size(); i++) {
        double x = codes[i] / 255.0, linear = x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
        if (!(std::abs(got[i] - (i % 4 == 3 ? x : linear)) < 1e-7))
            return fail("code " + show(codes[i]) + " gives " + show(got[i]));
    }
}

__global__ void fetchAround(hipTextureObject_t t, int *out) { out[threadIdx.x] = tex1Dfetch<int>(t, threadIdx.x - 8); }

CASE(fetch_outside) {
    Buffer<int> memory(table<int>(64, [](int i) { return i + 1; })), out(64);
    Texture texture(linearMemory<int>(memory, 40));
    fetchAround<<<1, 64>>>(texture, out);
    expectSame(out.read(), table<int>(64, [](int i) { return 8 <= i && i < 48 ? i - 7 : 0; }));
}
