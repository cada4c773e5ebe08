// The Problem of tile.h for a convolution in any direction, as an implicit matrix product.
// The host tabulates where each row, column and step in depth lies. arguments.go has the same structures.

enum Type : uint { F32 = 1, F16, BF16 };

// A Place is what one index adds to an element's offset in its tensor, and to its three spatial coordinates.
// The sums wrap, so that a coordinate in the padding before the start is as large as one past the end.
using Place = uint4;

struct Operand {
    global const void *data;
    constant Place *rows, *steps;
    uint groupStride, padded;
    uint extents[3], unused;
};

// One step's part of an operand. Rows past the last repeat it, since their sums are dropped. Steps past the depth are zero.
template <class Element, bool padded> struct Window {
    Operand of;
    global const Element *first;
    uint top, rows, start, depth;

    INLINE Element at(uint down, uint along) const {
        Place p = of.rows[least(top + down, rows - 1)] + of.steps[least(start + along, depth - 1)];
        bool inside = start + along < depth;
        if (padded) return inside & (p.y < of.extents[0]) & (p.z < of.extents[1]) & (p.w < of.extents[2]) ? first[p.x] : Element();
        Element x = first[p.x];
        return inside ? x : Element();
    }
};

template <class Panel> INLINE void stage(local Panel &panel, const Operand &of, uint group, uint top, uint rows, uint start, uint depth) {
    using Element = typename Panel::Element;
    global const Element *first = (global const Element *)of.data + group * of.groupStride;
    if (of.padded) panel.template fill<false>(Window<Element, true>{of, first, top, rows, start, depth});
    else panel.template fill<false>(Window<Element, false>{of, first, top, rows, start, depth});
}

// Each group is one product of the batch.
template <class Core> struct Problem {
    Operand a, b;
    global void *result;
    constant uint *rowOffsets, *columnOffsets;
    uint groupStride;
    Type type;
    uint m, n, k, unused;

    template <class Panel> INLINE void stageA(local Panel &panel, const Corner &at, uint start) const { stage(panel, a, at.batch, at.row, m, start, k); }
    template <class Panel> INLINE void stageB(local Panel &panel, const Corner &at, uint start) const { stage(panel, b, at.batch, at.column, n, start, k); }

    INLINE void finish(uint group, uint row, uint column, float sum) const {
        uint i = group * groupStride + rowOffsets[row] + columnOffsets[column];
        if (sizeof(typename Core::Element) == 4) ((global float *)result)[i] = sum;
        else if (type == F16) ((global half *)result)[i] = sum;
        else ((global ushort *)result)[i] = toBFloat(sum);
    }
};
