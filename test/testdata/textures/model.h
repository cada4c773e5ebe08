// Arrays and texture objects that free themselves, and what a texture returns by the CUDA programming guide.
#pragma once

struct Shape {
    int width, height = 0, depth = 0; // 0 for a dimension that it lacks
    bool layered = false;             // the depth counts layers

    int side(int axis) const { return std::max(1, axis == 0 ? width : axis == 1 ? height : depth); }
    size_t texels() const { return size_t(side(0)) * side(1) * side(2); }
};

template <class T> struct Array {
    hipArray_t handle;
    Shape shape;

    Array(Shape s, const vector<T> &texels) : shape(s) {
        auto format = hipCreateChannelDesc<T>();
        unsigned flags = hipArraySurfaceLoadStore | (s.layered ? hipArrayLayered : 0);
        ok(hipMalloc3DArray(&handle, &format, make_hipExtent(s.width, s.height, s.depth), flags));
        hipMemcpy3DParms copy = whole(hipMemcpyHostToDevice);
        copy.srcPtr = rowsOf(texels), copy.dstArray = handle;
        ok(hipMemcpy3D(&copy));
    }
    Array(const Array &) = delete;
    ~Array() { EXPECT(hipFreeArray(handle) == hipSuccess); }

    vector<T> read() const {
        vector<T> texels(shape.texels());
        hipMemcpy3DParms copy = whole(hipMemcpyDeviceToHost);
        copy.srcArray = handle, copy.dstPtr = rowsOf(texels);
        ok(hipMemcpy3D(&copy));
        return texels;
    }

    operator hipResourceDesc() const {
        hipResourceDesc resource{hipResourceTypeArray};
        resource.res.array.array = handle;
        return resource;
    }

private:
    hipMemcpy3DParms whole(hipMemcpyKind kind) const {
        hipMemcpy3DParms copy{};
        copy.extent = make_hipExtent(shape.side(0), shape.side(1), shape.side(2)), copy.kind = kind;
        return copy;
    }
    hipPitchedPtr rowsOf(const vector<T> &texels) const {
        return make_hipPitchedPtr(const_cast<T *>(texels.data()), shape.width * sizeof(T), shape.width, shape.side(1));
    }
};

template <class T> hipResourceDesc linearMemory(T *data, size_t n) {
    hipResourceDesc resource{hipResourceTypeLinear};
    resource.res.linear = {data, hipCreateChannelDesc<T>(), n * sizeof(T)};
    return resource;
}

struct Texture {
    hipTextureObject_t handle;
    explicit Texture(hipResourceDesc resource, hipTextureDesc how = {}) {
        ok(hipCreateTextureObject(&handle, &resource, &how, nullptr));
    }
    Texture(const Texture &) = delete;
    ~Texture() { EXPECT(hipDestroyTextureObject(handle) == hipSuccess); }
    operator hipTextureObject_t() const { return handle; }
};

struct Surface {
    hipSurfaceObject_t handle;
    explicit Surface(hipResourceDesc resource) { ok(hipCreateSurfaceObject(&handle, &resource)); }
    Surface(const Surface &) = delete;
    ~Surface() { EXPECT(hipDestroySurfaceObject(handle) == hipSuccess); }
    operator hipSurfaceObject_t() const { return handle; }
};

inline hipTextureDesc sampler(hipTextureAddressMode mode, hipTextureFilterMode filter, bool normalized) {
    hipTextureDesc how{{mode, mode, mode}, filter};
    how.normalizedCoords = normalized;
    return how;
}

inline vector<float> randomFloats(size_t n) {
    return table<float>(n, [](size_t) { return randomBetween(1, 2); });
}

// A Model is a texture of floats on the host. Its coordinates count texels.
struct Model {
    Shape shape;
    vector<float> texels;
    hipTextureDesc how;

    // texel applies the address modes.
    double texel(int x, int y, int z) const {
        int at[] = {x, y, z};
        for (int axis = 0; axis < 3; axis++) {
            int n = shape.side(axis), &i = at[axis];
            switch (how.addressMode[axis]) {
            case hipAddressModeWrap: i = (i % n + n) % n; break;
            case hipAddressModeClamp: i = std::clamp(i, 0, n - 1); break;
            case hipAddressModeMirror:
                while (i < 0 || i >= n) i = i < 0 ? -1 - i : 2 * n - 1 - i;
                break;
            case hipAddressModeBorder:
                if (i < 0 || i >= n) return 0;
            }
        }
        return texels[(size_t(at[2]) * shape.side(1) + at[1]) * shape.width + at[0]];
    }

    bool filters(int axis) const { return axis == 0 || (axis == 1 ? shape.height : shape.depth && !shape.layered); }

    double sample(float3 point) const {
        double at[] = {point.x, point.y, point.z}, sum = 0;
        for (int corner = 0; corner < 8; corner++) {
            int index[3];
            double weight = 1;
            for (int axis = 0; axis < 3; axis++) {
                bool linear = how.filterMode == hipFilterModeLinear && filters(axis), second = corner >> axis & 1;
                double x = at[axis] - (linear ? 0.5 : 0), fraction = linear ? x - std::floor(x) : 0;
                index[axis] = int(std::floor(x)) + second;
                weight *= second ? fraction : 1 - fraction;
            }
            sum += weight * texel(index[0], index[1], index[2]);
        }
        return sum;
    }
};
