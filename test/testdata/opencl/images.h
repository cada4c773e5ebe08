// Each kernel reads or writes the texel of its work-item, whatever the type of the channels.
const Program &imageKernels() {
    static Program program(R"(
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define ID(n) (int)get_global_id(n)
        #define AT ((ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0))
        #define BOTH(name, image, where, kind, T)                                     \
            kernel void read_##name##_##kind(read_only image m, global T *p) { p[AT] = read_image##kind(m, where); } \
            kernel void write_##name##_##kind(write_only image m, global T *p) { write_image##kind(m, where, p[AT]); }
        #define EACH(name, image, where) \
            BOTH(name, image, where, f, float4) BOTH(name, image, where, i, int4) BOTH(name, image, where, ui, uint4)
        EACH(1d, image1d_t, ID(0))
        EACH(buffer, image1d_buffer_t, ID(0))
        EACH(1da, image1d_array_t, (int2)(ID(0), ID(1)))
        EACH(2d, image2d_t, (int2)(ID(0), ID(1)))
        EACH(2da, image2d_array_t, (int4)(ID(0), ID(1), ID(2), 0))
        EACH(3d, image3d_t, (int4)(ID(0), ID(1), ID(2), 0))
        BOTH(depth, image2d_depth_t, (int2)(ID(0), ID(1)), f, float)

        kernel void halve(read_write image2d_t m) {
            int2 at = {ID(0), ID(1)};
            write_imageh(m, at, read_imageh(m, at) / 2);
        }
        kernel void alike(write_only image2d_t m) { write_imageui(m, (int2)(ID(0), ID(1)), (uint4)(AT)); }
        kernel void sample(read_only image3d_t m, sampler_t given, global float4 *p) {
            const sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
            p[0] = read_imagef(m, fixed, (float4)(1.25f, 1.5f, 0.25f, 0));
            p[1] = read_imagef(m, given, (float4)(-0.125f, 1.25f, 0.5f, 0));
            p[2] = (float4)(get_image_width(m), get_image_height(m), get_image_depth(m),
                            get_image_channel_order(m) == CLK_R && get_image_channel_data_type(m) == CLK_FLOAT);
        })");
    return program;
}

vector<cl_image_format> claimedFormats(cl_mem_object_type type, cl_mem_flags access) {
    if (!deviceInfo<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) return {};
    vector<cl_image_format> formats(256);
    cl_uint n;
    ok(clGetSupportedImageFormats(context, access, type, formats.size(), formats.data(), &n));
    formats.resize(n);
    return formats;
}

// A Layout says how the specification stores the channels of a format.
struct Layout {
    string channels; // in memory; i is all four, and l the first three
    int bytes;       // of one
    char kind;       // normalized, float or integer
    bool isSigned, sRGB;

    explicit Layout(cl_image_format f) {
        static const std::map<int, string> orders{
            {CL_R, "r"},       {CL_A, "a"},         {CL_RG, "rg"},       {CL_RA, "ra"},  {CL_RGBA, "rgba"},
            {CL_BGRA, "bgra"}, {CL_ARGB, "argb"},   {CL_sRGBA, "rgba"},  {CL_DEPTH, "r"}, {CL_INTENSITY, "i"},
            {CL_LUMINANCE, "l"}, {CL_RGB, "bgr"}};
        static const std::map<int, std::tuple<int, char, bool>> types{
            {CL_SNORM_INT8, {1, 'n', true}},      {CL_SNORM_INT16, {2, 'n', true}},
            {CL_UNORM_INT8, {1, 'n', false}},     {CL_UNORM_INT16, {2, 'n', false}},
            {CL_SIGNED_INT8, {1, 'i', true}},     {CL_UNSIGNED_INT8, {1, 'i', false}},
            {CL_SIGNED_INT16, {2, 'i', true}},    {CL_UNSIGNED_INT16, {2, 'i', false}},
            {CL_SIGNED_INT32, {4, 'i', true}},    {CL_UNSIGNED_INT32, {4, 'i', false}},
            {CL_HALF_FLOAT, {2, 'f', true}},      {CL_FLOAT, {4, 'f', true}},
            {CL_UNORM_INT_101010, {0, 'n', false}}};
        channels = orders.at(f.image_channel_order), sRGB = f.image_channel_order == CL_sRGBA;
        std::tie(bytes, kind, isSigned) = types.at(f.image_channel_data_type);
    }

    int size() const { return bytes ? bytes * channels.size() : 4; }
    string suffix() const { return kind != 'i' ? "f" : isSigned ? "i" : "ui"; }

    // draw makes a random texel, and returns the bits of the four channels that it stands for.
    cl_uint4 draw(std::mt19937 &random, char *texel) const {
        cl_uint one = kind == 'i' ? 1 : 0x3f800000, packed = 0;
        cl_uint4 color{{0, 0, 0, one}};
        for (size_t i = 0; i < channels.size(); i++) {
            int bits = bytes ? 8 * bytes : 10;
            long long greatest = (1ll << (bits - isSigned)) - 1, code = random() % (greatest + 1);
            if (isSigned && random() % 2) code = -code;
            float x = float(code) / greatest;
            if (sRGB && i < 3) x = x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
            if (_Float16 half = x; kind == 'f' && bytes == 2) x = half, std::memcpy(&code, &half, 2);
            if (kind == 'f' && bytes == 4) std::memcpy(&code, &x, 4);
            std::memcpy(texel + i * bytes, &code, bytes);
            packed |= code << 10 * i;

            cl_uint channel = code;
            if (kind != 'i') std::memcpy(&channel, &x, 4);
            for (char c : channels == "i" ? "rgba" : channels == "l" ? "rgb" : channels.substr(i, 1))
                color.s[string("rgba").find(c)] = channel;
        }
        if (!bytes) std::memcpy(texel, &packed, 4);
        return color;
    }
};

struct Geometry {
    string name;
    cl_mem_object_type type;
    vector<size_t> size;

    size_t texels() const { return size[0] * size[1] * size[2]; }

    cl_mem create(cl_image_format format, cl_mem_flags access, vector<char> data) const {
        cl_image_desc d{type, size[0], size[1], size[2], type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? size[1] : size[2]};
        if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) d.buffer = bufferOf(vector<char>(data.size()));
        cl_mem image = made(clCreateImage, context, access, &format, &d, nullptr);
        size_t origin[3] = {};
        ok(clEnqueueWriteImage(queue, image, true, origin, size.data(), 0, 0, data.data(), 0, nullptr, nullptr));
        return image;
    }

    template <class T> vector<T> read(cl_mem image, size_t perTexel) const {
        vector<T> data(texels() * perTexel);
        size_t origin[3] = {};
        ok(clEnqueueReadImage(queue, image, true, origin, size.data(), 0, 0, data.data(), 0, nullptr, nullptr));
        return data;
    }
};

const Geometry plane{"2d", CL_MEM_OBJECT_IMAGE2D, {7, 5, 1}};

void expectFormat(const Geometry &g, cl_image_format format, bool writable) {
    Layout layout(format);
    bool depth = format.image_channel_order == CL_DEPTH;
    if (depth && g.type != CL_MEM_OBJECT_IMAGE2D) return;
    string kernel = (depth ? "depth" : g.name) + "_" + layout.suffix();
    string what = kernel + " with order " + to_string(format.image_channel_order) + " and type " +
                  to_string(format.image_channel_data_type);
    std::mt19937 random;
    vector<char> data(g.texels() * layout.size());
    vector<cl_uint> want;
    for (size_t i = 0; i < g.texels(); i++) {
        cl_uint4 color = layout.draw(random, &data[i * layout.size()]);
        want.insert(want.end(), color.s, color.s + (depth ? 1 : 4));
    }

    cl_mem colors = bufferOf(vector<cl_uint>(want.size()));
    imageKernels().launch("read_" + kernel, g.size, g.create(format, CL_MEM_READ_ONLY, data), colors);
    auto near = [&](cl_uint a, cl_uint b) { return std::max(a, b) - std::min(a, b) <= (layout.sRGB ? 4 : 0); };
    expect(std::equal(want.begin(), want.end(), contents<cl_uint>(colors, want.size()).begin(), near), "read_" + what);
    if (!writable) return;
    cl_mem written = g.create(format, CL_MEM_WRITE_ONLY, vector<char>(data.size()));
    imageKernels().launch("write_" + kernel, g.size, written, colors);
    expect(g.read<char>(written, layout.size()) == data, "write_" + what);
}

CASE(every_claimed_format) {
    for (const Geometry &g : {plane,
                              {"1d", CL_MEM_OBJECT_IMAGE1D, {37, 1, 1}},
                              {"buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, {37, 1, 1}},
                              {"1da", CL_MEM_OBJECT_IMAGE1D_ARRAY, {7, 5, 1}},
                              {"2da", CL_MEM_OBJECT_IMAGE2D_ARRAY, {7, 5, 3}},
                              {"3d", CL_MEM_OBJECT_IMAGE3D, {7, 5, 3}}}) {
        vector<cl_image_format> writable = claimedFormats(g.type, CL_MEM_WRITE_ONLY);
        for (cl_image_format f : claimedFormats(g.type, CL_MEM_READ_ONLY)) {
            auto isIt = [&](cl_image_format other) { return std::memcmp(&f, &other, sizeof f) == 0; };
            expectFormat(g, f, std::any_of(writable.begin(), writable.end(), isIt));
        }
    }
}

template <class T> vector<char> bytesOf(const vector<T> &v) {
    return {reinterpret_cast<const char *>(v.data()), reinterpret_cast<const char *>(v.data() + v.size())};
}

CASE(image_halves) {
    auto texels = table<float>(4 * plane.texels(), [](int i) { return i; });
    cl_mem image = plane.create({CL_RGBA, CL_FLOAT}, CL_MEM_READ_WRITE, bytesOf(texels));
    imageKernels().launch("halve", plane.size, image);
    expect(plane.read<float>(image, 4) == table<float>(texels.size(), [](int i) { return i / 2.f; }));
}

// For RDNA4, the compiler leaves out the channels that repeat the first.
CASE(image_of_equal_channels) {
    cl_mem image = plane.create({CL_RGBA, CL_UNSIGNED_INT8}, CL_MEM_WRITE_ONLY, vector<char>(4 * plane.texels()));
    imageKernels().launch("alike", plane.size, image);
    expect(plane.read<char>(image, 4) == table<char>(4 * plane.texels(), [](int i) { return i / 4; }));
}

CASE(image_samplers) {
    Geometry box{"3d", CL_MEM_OBJECT_IMAGE3D, {4, 2, 2}};
    cl_mem image = box.create({CL_R, CL_FLOAT}, CL_MEM_READ_ONLY, bytesOf(table<float>(16, [](int i) { return i; })));
    cl_sampler_properties repeats[] = {
        CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_mem out = bufferOf(vector<float>(12));
    imageKernels().launch("sample", {1}, image, made(clCreateSamplerWithProperties, context, repeats), out);
    // The first lies between 4 and 5, and a quarter in the border. The second lies halfway between 3 and 11.
    expect(contents<float>(out, 12) == vector<float>{0.75f * 4.75f, 0, 0, 1, 7, 0, 0, 1, 4, 2, 2, 1});
}

CASE(image_from_a_buffer) {
    size_t pitch = deviceInfo<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    cl_image_format format{CL_R, CL_SIGNED_INT32};
    cl_image_desc d{CL_MEM_OBJECT_IMAGE2D, 7, 5, 0, 0, 4 * pitch};
    d.buffer = bufferOf(table<int>(5 * pitch, [](int i) { return i; }));
    cl_mem out = bufferOf(vector<int>(4 * plane.texels()));
    imageKernels().launch("read_2d_i", plane.size, made(clCreateImage, context, 0, &format, &d, nullptr), out);
    vector<int> got = contents<int>(out, 4 * plane.texels());
    for (size_t i = 0; i < plane.texels(); i++) expect(got[4 * i] == int(i / 7 * pitch + i % 7));
}

CASE(image_fills_and_copies) {
    auto texels = table<cl_ushort>(plane.texels(), [](int i) { return i; });
    cl_image_format format{CL_R, CL_UNORM_INT16};
    cl_mem from = plane.create(format, 0, bytesOf(texels)), to = plane.create(format, 0, bytesOf(texels));
    size_t corner[] = {0, 0, 0}, inner[] = {3, 2, 0}, part[] = {4, 2, 1}, pitch;
    float white[] = {1, 1, 1, 1};
    ok(clEnqueueFillImage(queue, to, white, corner, part, 0, nullptr, nullptr));
    ok(clEnqueueCopyImage(queue, from, to, corner, inner, part, 0, nullptr, nullptr));
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 4; x++) texels[7 * y + x] = 0xffff, texels[7 * (y + 2) + x + 3] = 7 * y + x;
    auto *rows = static_cast<char *>(
        made(clEnqueueMapImage, queue, to, true, CL_MAP_READ, corner, plane.size.data(), &pitch, nullptr, 0, nullptr,
             nullptr));
    for (int y = 0; y < 5; y++) expect(std::memcmp(rows + y * pitch, &texels[7 * y], 2 * 7) == 0);
    ok(clEnqueueUnmapMemObject(queue, to, rows, 0, nullptr, nullptr));
}
