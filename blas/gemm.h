// The Problem of tile.h for D = act(alpha * op(A) * op(B) + beta * C + bias). arguments.go has the same structures.

enum Type : uint { F64 = 1, F32, F16, BF16, FP8, BF8, I8, I32 };
enum Activation : uint { Identity, ReLU, GELU };

// What lies side by side in A or B: the rows of op(A), or the columns of op(B); steps in depth; or a few of both.
enum Order : uint { AlongRows, AlongDepth, Swizzled };

// The elements of all types but f64 and the integers pass through a float.
INLINE float widen(Type type, global const void *data, ulong i) {
    switch (type) {
    case F16: return ((global const half *)data)[i];
    case BF16: return as_float((uint)((global const ushort *)data)[i] << 16);
#ifdef FP8_GREATEST
    case FP8: return __builtin_amdgcn_cvt_f32_fp8(((global const uchar *)data)[i], 0);
    case BF8: return __builtin_amdgcn_cvt_f32_bf8(((global const uchar *)data)[i], 0);
#endif
    default: return ((global const float *)data)[i];
    }
}

// A NaN stays one.
template <class T> INLINE T saturate(T x, T low, T high) { return x < low ? low : x > high ? high : x; }

INLINE void narrow(Type type, global void *data, ulong i, float x) {
    switch (type) {
    case F16: ((global half *)data)[i] = x; break;
    case BF16: ((global ushort *)data)[i] = toBFloat(x); break;
#ifdef FP8_GREATEST
    case FP8: ((global uchar *)data)[i] = __builtin_amdgcn_cvt_pk_fp8_f32(saturate<float>(x, -FP8_GREATEST, FP8_GREATEST), 0, 0, false); break;
    case BF8: ((global uchar *)data)[i] = __builtin_amdgcn_cvt_pk_bf8_f32(saturate<float>(x, -57344, 57344), 0, 0, false); break;
#endif
    default: ((global float *)data)[i] = x;
    }
}

// One step's part of an operand. Rows past the last repeat it, since their sums are dropped. Steps past the depth are zero.
template <class Element, Order order> struct Window {
    global const Element *first;
    ulong leading;
    uint top, rows, start, depth;

    INLINE Element at(uint down, uint along) const {
        const uint run = 16 / sizeof(Element);
        uint row = least(top + down, rows - 1), k = least(start + along, depth - 1);
        Element x = first[order == AlongRows    ? k * leading + row
                          : order == AlongDepth ? row * leading + k
                                                : (row / 16 * leading + k / run * run) * 16 + row % 16 * run + k % run];
        return start + along < depth ? x : Element();
    }
};

// A batch of column-major matrices. Without data, it is not there.
struct Matrix {
    global void *data;
    ulong leading, stride;
    Type type;
    Order order;

    INLINE ulong index(uint batch, uint row, uint column) const { return batch * stride + column * leading + row; }

    INLINE void load(ulong i, float &x) const { x = widen(type, data, i); }
    INLINE void load(ulong i, double &x) const { x = ((global const double *)data)[i]; }
    INLINE void load(ulong i, int &x) const { x = type == I8 ? ((global const char *)data)[i] : ((global const int *)data)[i]; }
    INLINE void store(ulong i, float x) const { narrow(type, data, i, x); }
    INLINE void store(ulong i, double x) const { ((global double *)data)[i] = x; }
    INLINE void store(ulong i, int x) const {
        if (type == I8) ((global char *)data)[i] = saturate(x, -128, 127);
        else ((global int *)data)[i] = x;
    }

    template <class Sum> INLINE Sum at(uint batch, uint row, uint column) const {
        Sum x;
        load(index(batch, row, column), x);
        return x;
    }

    template <class Panel> INLINE void stage(local Panel &panel, uint batch, uint top, uint rows, uint start, uint depth) const {
        using Element = typename Panel::Element;
        global const Element *first = (global const Element *)data + batch * stride;
        if (order == AlongRows) panel.template fill<false>(Window<Element, AlongRows>{first, leading, top, rows, start, depth});
        else if (order == AlongDepth) panel.template fill<true>(Window<Element, AlongDepth>{first, leading, top, rows, start, depth});
        else panel.template fill<false>(Window<Element, Swizzled>{first, leading, top, rows, start, depth});
    }
};

// One factor, or with a step of 1, one for each row or column.
template <class Sum> struct Scale {
    global const Sum *data;
    ulong step;

    INLINE Sum apply(Sum x, uint i) const { return data ? x * data[i * step] : x; }
};

// The series is long enough for the last bit of T.
template <class T> INLINE T exponential(T x) {
    const T halving = 0x1.62e4p-1, remainder = 0x1.7f7d1cf79abcap-20; // their sum is ln 2
    int twos = saturate<T>(x, -2000, 2000) * T(1.4426950408889634);
    T rest = saturate<T>(x, -2000, 2000) - twos * halving - twos * remainder, series = 1;
    UNROLLED for (int n = sizeof(T) == 4 ? 9 : 17; n > 0; n--) series = 1 + series * rest * (1 / T(n));
    return sizeof(T) == 4 ? __builtin_amdgcn_ldexpf(series, twos) : T(__builtin_amdgcn_ldexp(series, twos));
}

// This is hipBLASLt's form, x/2 * (1 + tanh(u)), rewritten so that nothing cancels.
template <class T> INLINE T gelu(T x) { return x / (1 + exponential(T(-2 * 0.7978845608028654) * x * (1 + T(0.044715) * x * x))); }
INLINE int gelu(int x) { return x; } // the host refuses it

template <class Core> struct Problem {
    using Sum = typename Core::Sum;

    Matrix a, b, c, d, aux, bias;
    Scale<Sum> scaleA, scaleB, scaleC, scaleD, scaleAux, scaleAlpha;
    union {
        Sum value;
        ulong room;
    } alpha, beta;
    uint m, n, k;
    Activation activation;

    template <class Panel> INLINE void stageA(local Panel &panel, const Corner &at, uint start) const { a.stage(panel, at.batch, at.row, m, start, k); }
    template <class Panel> INLINE void stageB(local Panel &panel, const Corner &at, uint start) const { b.stage(panel, at.batch, at.column, n, start, k); }

    INLINE void finish(uint batch, uint row, uint column, Sum sum) const {
        Sum x = alpha.value * scaleAlpha.apply(scaleB.apply(scaleA.apply(sum, row), column), row);
        if (c.data) x += beta.value * scaleC.apply(c.at<Sum>(batch, row, column), row);
        if (bias.data) x += bias.at<Sum>(batch, row, 0);
        if (aux.data) aux.store(aux.index(batch, row, column), scaleAux.apply(x, row));
        if (activation == ReLU) x = x < 0 ? 0 : x;
        if (activation == GELU) x = gelu(x);
        d.store(d.index(batch, row, column), scaleD.apply(x, row));
    }
};
