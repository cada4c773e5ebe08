// Each limit that the device claims must be an array that can be made, or be 0.
CASE(limits) {
    hipDeviceProp_t p;
    int supported;
    ok(hipGetDeviceProperties(&p, 0));
    ok(hipDeviceGetAttribute(&supported, hipDeviceAttributeImageSupport, 0));
    auto format = hipCreateChannelDesc<u8>();
    auto expectRoomFor = [&](int width, int height, int depth, unsigned flags, Where where = {}) {
        bool claimed = width != 0;
        if (claimed != bool(supported) && flags != hipArrayCubemap) fail("a limit disagrees with the support", where);
        if (!claimed || !supported) return;
        hipArray_t array;
        ok(hipMalloc3DArray(&array, &format, make_hipExtent(width, height, depth), flags), where);
        ok(hipFreeArray(array));
    };
    expectRoomFor(p.maxTexture1D, 0, 0, hipArrayDefault);
    expectRoomFor(p.maxTexture2D[0], p.maxTexture2D[1], 0, hipArrayDefault);
    expectRoomFor(p.maxTexture3D[0], 2, p.maxTexture3D[2], hipArrayDefault);
    expectRoomFor(p.maxTexture3D[1] ? 2 : 0, p.maxTexture3D[1], 2, hipArrayDefault);
    expectRoomFor(p.maxSurface2D[0], p.maxSurface2D[1], 0, hipArraySurfaceLoadStore);
    expectRoomFor(p.maxTexture1DLayered[0], 0, p.maxTexture1DLayered[1], hipArrayLayered);
    expectRoomFor(p.maxTexture2DLayered[0], 2, p.maxTexture2DLayered[2], hipArrayLayered);
    expectRoomFor(p.maxTextureCubemap, p.maxTextureCubemap, 6, hipArrayCubemap);
}
