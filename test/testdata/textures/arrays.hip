// The grid is larger than each surface, which must drop what is written outside it.
constexpr dim3 beyond{16, 8, 6};

template <class T> __device__ T doubled(T x) { return x + x; }

template <class T> __global__ void doubleEach(hipSurfaceObject_t s, Shape shape) {
    int x = threadIdx.x * sizeof(T), y = threadIdx.y, z = blockIdx.z;
    T texel;
    if (!shape.height && y > 0 || !shape.depth && z > 0) return;
    if (shape.depth) {
        surf3Dread(&texel, s, x, y, z);
        surf3Dwrite(doubled(texel), s, x, y, z);
    } else if (shape.height) {
        surf2Dread(&texel, s, x, y);
        surf2Dwrite(doubled(texel), s, x, y);
    } else {
        surf1Dread(&texel, s, x, hipBoundaryModeZero);
        surf1Dwrite(doubled(texel), s, x);
    }
}

template <class Scalar, class T> void expectDoubled(Where where = {}) {
    for (Shape shape : {Shape{13}, Shape{13, 7}, Shape{13, 7, 5}}) {
        size_t scalarsPerTexel = sizeof(T) / sizeof(Scalar);
        auto scalars = table<Scalar>(shape.texels() * scalarsPerTexel, [](size_t) { return generator() % 100; });
        auto *texels = reinterpret_cast<T *>(scalars.data());
        Array<T> array(shape, {texels, texels + shape.texels()});
        Surface surface(array);
        doubleEach<T><<<dim3(1, 1, beyond.z), dim3(beyond.x, beyond.y)>>>(surface, shape);
        vector<T> got = array.read();
        for (Scalar &x : scalars) x *= 2;
        if (std::memcmp(got.data(), texels, got.size() * sizeof(T)) != 0)
            fail("wrong texels in " + show(shape.texels()), where);
    }
}

CASE(surfaces) {
    expectDoubled<u8, u8>();
    expectDoubled<i16, short2>();
    expectDoubled<float, float>();
    expectDoubled<u32, uint4>();
}

CASE(copies_of_parts) {
    Shape shape{40, 30};
    vector<u16> texels = randomInts<u16>(shape.texels()), want = randomInts<u16>(shape.texels());
    Array<u16> from(shape, texels), to(shape, want);
    ok(hipMemcpy2DArrayToArray(to.handle, 2 * 5, 6, from.handle, 2 * 1, 2, 2 * 20, 10, hipMemcpyDeviceToDevice));
    Buffer<u16> memory(texels);
    ok(hipMemcpy2DToArray(to.handle, 2 * 30, 20, memory, 2 * 16, 2 * 7, 4, hipMemcpyDeviceToDevice));
    for (int i = 0; i < 20 * 10; i++) want[(6 + i / 20) * 40 + 5 + i % 20] = texels[(2 + i / 20) * 40 + 1 + i % 20];
    for (int i = 0; i < 7 * 4; i++) want[(20 + i / 7) * 40 + 30 + i % 7] = texels[i / 7 * 16 + i % 7];
    expectSame(to.read(), want);
}

__global__ void fetchOne(hipTextureObject_t t, float *out, float x) { *out = tex2D<float>(t, x, 0.5f); }

// sampleBesideUnwritten filters an array of which only the first texel has been written.
float sampleBesideUnwritten(float x) {
    hipResourceDesc resource{hipResourceTypeArray};
    auto format = hipCreateChannelDesc<float>();
    ok(hipMallocArray(&resource.res.array.array, &format, 4, 4));
    float first = 3;
    ok(hipMemcpy2DToArray(resource.res.array.array, 0, 0, &first, 4, 4, 1, hipMemcpyHostToDevice));
    Texture texture(resource, sampler(hipAddressModeClamp, hipFilterModeLinear, false));
    Buffer<float> out(1);
    fetchOne<<<1, 1>>>(texture, out, x);
    return out.read()[0];
}

CASE(neighbours_without_weight) { EXPECT(sampleBesideUnwritten(0.5f) == 3); }

// The cases below are wrong on purpose, and a test runs them by name.

CASE(bad_object) {
    Buffer<float> junk(64);
    fetchOne<<<1, 1>>>(reinterpret_cast<hipTextureObject_t>(+junk), junk, 0);
}

CASE(bad_unwritten_array) { sampleBesideUnwritten(0.75f); }

__global__ void storeID(hipSurfaceObject_t s) { surf1Dwrite(int(blockIdx.x), s, 0); }

CASE(bad_race) {
    Array<int> array({4}, vector<int>(4));
    Surface surface(array);
    storeID<<<2, 1>>>(surface);
    array.read();
}
