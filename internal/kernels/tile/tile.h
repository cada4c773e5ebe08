// A matrix product in LDS tiles, on the matrix cores, in C++ for OpenCL.
//
// A workgroup computes a tile of the product a step at a time. It copies the next
// columns of A and rows of B into LDS, and each wave multiplies its blocks of them.
// What the operands are, and what becomes of the sums, is up to a Problem:
//
//     template <class Panel> void stageA(local Panel &, const Corner &, uint k), and stageB
//         fill a panel with the rows of A, or the columns of B, from k on
//     void finish(uint batch, uint row, uint column, Sum)
//         takes one element of the product
//
// Only builtins are used, so no device library is needed. There are no lambdas,
// since Clang gives what they capture the wrong address space in this language.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable

#define INLINE inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

template <class T, uint n> using Vector = T __attribute__((ext_vector_type(n)));

enum : uint { lanes = LANES };

INLINE uint least(uint a, uint b) { return a < b ? a : b; }
INLINE uint thread() { return __builtin_amdgcn_workitem_id_x(); }

INLINE ushort toBFloat(float x) { return x != x ? 0x7fc0 : (as_uint(x) + 0x7fff + (as_uint(x) >> 16 & 1)) >> 16; }

INLINE void synchronize() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A Core adds to a square block, in this layout. Operands come in pieces: a few elements of a row that follow each other in depth.
// A product takes piecesDeep of them from each row. A lane's sums lie in runs.
template <class Element_, class Piece_, class Sum_, uint side_, uint piecesDeep_, uint run> struct Layout {
    using Element = Element_; // only its bits matter
    using Piece = Piece_;
    using Sum = Sum_;
    enum : uint { side = side_, pieceLength = sizeof(Piece) / sizeof(Element), piecesDeep = piecesDeep_, sumsEach = side * side / lanes };
    using Block = Vector<Sum, sumsEach>;

    // Where in the first operand's dimension a lane's sum lies. In the second's, it is lane % side.
    static INLINE uint place(uint lane, uint sum) { return (sum / run * (lanes / side) + lane / side) * run + sum % run; }
};

// What a lane gives a matrix instruction of a block's rows. Groups of lanes take turns at the pieces, and start over if those run out.
template <class Core, class Operand, class Panel> INLINE Operand operand(const local Panel &panel, uint first, uint top, uint lane) {
    const uint count = sizeof(Operand) / sizeof(typename Core::Piece);
    typename Core::Piece pieces[count];
    UNROLLED for (uint i = 0; i < count; i++) pieces[i] = panel.pieces[first + lane / Core::side * count % Core::piecesDeep + i][top + lane % Core::side];
    return __builtin_bit_cast(Operand, pieces);
}

// The product is an expression in x, y and c.
#define MATRIX_CORE(Name, Operand, product, ...)                                                                                   \
    struct Name : Layout<__VA_ARGS__> {                                                                                            \
        template <class X, class Y>                                                                                                \
        static INLINE Block multiply(const local X &xs, uint xTop, const local Y &ys, uint yTop, uint first, uint lane, Block c) { \
            Operand x = operand<Name, Operand>(xs, first, xTop, lane), y = operand<Name, Operand>(ys, first, yTop, lane);          \
            return product;                                                                                                        \
        }                                                                                                                          \
    };

// For types that the matrix cores lack.
template <class Element, class Sum> struct PlainCore : Layout<Element, Sum, Sum, 16, 1, 16 * 16 / lanes> {
    using Block = typename PlainCore::Layout::Block;

    template <class X, class Y> static INLINE Block multiply(const local X &xs, uint xTop, const local Y &ys, uint yTop, uint first, uint lane, Block c) {
        UNROLLED for (uint s = 0; s < PlainCore::sumsEach; s++) c[s] += xs.pieces[first][xTop + PlainCore::place(lane, s)] * ys.pieces[first][yTop + lane % 16];
        return c;
    }
};

// One step's part of an operand, in the order that the instruction reads it.
template <class Core, uint extent, uint depth, uint threads> struct Panel {
    using Element = typename Core::Element;
    enum : uint { piecesDeep = depth / Core::pieceLength };
    typename Core::Piece pieces[piecesDeep][extent + 1]; // the odd length spreads a row over the banks

    // Neighbouring lanes take what is adjacent in memory: pieces of one row if alongDepth, and otherwise rows.
    template <bool alongDepth, class Window> INLINE void fill(const Window &window) local {
        static_assert(extent * piecesDeep % threads == 0 && threads % extent == 0 && threads % piecesDeep == 0, "each pass takes whole lines");
        ROLLED for (uint pass = 0; pass < extent * piecesDeep; pass += threads) {
            uint row = alongDepth ? pass / piecesDeep + thread() / piecesDeep : thread() % extent;
            uint piece = alongDepth ? thread() % piecesDeep : pass / extent + thread() / extent;
            if (!alongDepth && extent % lanes == 0) piece = __builtin_amdgcn_readfirstlane(piece); // so what depends on it is scalar
            Element elements[Core::pieceLength];
            UNROLLED for (uint e = 0; e < Core::pieceLength; e++) elements[e] = window.at(row, piece * Core::pieceLength + e);
            pieces[piece][row] = __builtin_bit_cast(typename Core::Piece, elements);
        }
    }
};

// How the steps of all tiles, laid end to end, are dealt to workgroups.
enum Schedule {
    Whole,   // a tile each
    SplitK,  // an equal part of a tile each
    StreamK, // an equal run each, wherever tiles begin
};

// Plan is the host's tile.Plan.
struct Plan {
    uint rows, columns, depth;
    uint tilesDown, tilesAcross, band; // tiles are taken in bands of this many across
    uint steps, share, total;          // of a tile, of a workgroup, and of all
    uint unused;
    global uint *arrivals; // for each tile, how many of its parts are done
    global void *parts;    // their sums, a tile's worth each
};

struct Corner {
    uint batch, row, column;
};

template <class Core, uint rows, uint columns, uint depth, uint wavesDown, uint wavesAcross, Schedule schedule> struct Tile {
    using Sum = typename Core::Sum;
    enum : uint { side = Core::side, threads = wavesDown * wavesAcross * lanes, down = rows / wavesDown / side, across = columns / wavesAcross / side };

    union Shared {
        struct {
            Panel<Core, rows, depth, threads> a;
            Panel<Core, columns, depth, threads> b;
        } panels;
        Sum sums[columns * rows]; // by column
        uint arrivedBefore;
    };

    static INLINE Corner locate(const Plan &plan, uint tile) {
        uint perBatch = plan.tilesDown * plan.tilesAcross, inBatch = tile % perBatch;
        uint left = inBatch / (plan.tilesDown * plan.band) * plan.band, inBand = inBatch - left * plan.tilesDown;
        uint width = least(plan.band, plan.tilesAcross - left);
        return {tile / perBatch, inBand / width * rows, (left + inBand % width) * columns};
    }

    // Leaves the sums over some steps in LDS.
    template <class Problem> static INLINE void multiply(const Problem &problem, local Shared &shared, const Corner &at, uint start, uint end) {
        uint wave = __builtin_amdgcn_readfirstlane(thread() / lanes), lane = thread() % lanes;
        uint top = wave % wavesDown * down * side, left = wave / wavesDown * across * side;
        typename Core::Block blocks[down][across] = {};
        for (uint k = start; k < end; k += depth) {
            problem.stageA(shared.panels.a, at, k);
            problem.stageB(shared.panels.b, at, k);
            synchronize();
            // B goes first, so that lanes run down the columns of the product.
            UNROLLED for (uint first = 0; first < depth / Core::pieceLength; first += Core::piecesDeep)
                UNROLLED for (uint i = 0; i < down; i++)
                    UNROLLED for (uint j = 0; j < across; j++)
                        blocks[i][j] = Core::multiply(shared.panels.b, left + j * side, shared.panels.a, top + i * side, first, lane, blocks[i][j]);
            synchronize();
        }
        UNROLLED for (uint i = 0; i < down; i++)
            UNROLLED for (uint j = 0; j < across; j++)
                UNROLLED for (uint s = 0; s < Core::sumsEach; s++)
                    shared.sums[(left + j * side + Core::place(lane, s)) * rows + top + i * side + lane % side] = blocks[i][j][s];
        synchronize();
    }

    // A workgroup has at most two parts of tiles: the one that it starts in, and the one that it ends in.
    static INLINE global Sum *partOf(const Plan &plan, uint group, uint tile) {
        ulong slot = schedule == SplitK ? group : 2ul * group + (group * plan.share < tile * plan.steps);
        return (global Sum *)plan.parts + slot * rows * columns;
    }

    // Hands in the sums in LDS. Whoever is last gets those of the whole tile in
    // their place, added in one order, so that no result depends on timing.
    static INLINE bool gather(const Plan &plan, local Shared &shared, uint group, uint tile) {
        uint first = tile * plan.steps / plan.share, last = (tile * plan.steps + plan.steps - 1) / plan.share;
        if (first == last) return true;
        ROLLED for (uint pass = 0; pass < rows * columns; pass += threads) partOf(plan, group, tile)[pass + thread()] = shared.sums[pass + thread()];
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
        synchronize();
        if (thread() == 0) shared.arrivedBefore = __atomic_fetch_add(&plan.arrivals[tile], 1, __ATOMIC_ACQ_REL);
        synchronize();
        bool complete = shared.arrivedBefore == last - first;
        synchronize();
        if (!complete) return false;
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
        ROLLED for (uint pass = 0; pass < rows * columns; pass += threads) {
            Sum sum = 0;
            ROLLED for (uint g = first; g <= last; g++) sum += partOf(plan, g, tile)[pass + thread()];
            shared.sums[pass + thread()] = sum;
        }
        return true;
    }

    template <class Problem> static INLINE void run(const Problem &problem, const Plan &plan, local Shared &shared) {
        uint group = __builtin_amdgcn_workgroup_id_x(), step = group * plan.share, end = least(step + plan.share, plan.total);
        do {
            uint tile = schedule == Whole ? group : step / plan.steps, first = schedule == Whole ? 0 : step % plan.steps;
            uint count = schedule == StreamK ? least(plan.steps - first, end - step) : plan.share;
            Corner at = locate(plan, tile);
            multiply(problem, shared, at, first * depth, least((first + count) * depth, plan.depth));
            if (schedule == Whole || gather(plan, shared, group, tile)) {
                ROLLED for (uint pass = 0; pass < least(columns, plan.columns - at.column) * rows; pass += threads) {
                    uint i = pass + thread(), row = at.row + i % rows, column = at.column + i / rows;
                    if (row < plan.rows && column < plan.columns) problem.finish(at.batch, row, column, shared.sums[i]);
                }
            }
            step += count;
            if (schedule == StreamK) synchronize();
        } while (schedule == StreamK && step < end);
    }
};

// Clang 15 refuses a parameter with pointers in it.
template <class T> struct Words {
    ulong words[sizeof(T) / 8];
};

#define KERNEL(name, Core, ...)                                                          \
    kernel __attribute__((reqd_work_group_size(Tile<Core, __VA_ARGS__>::threads, 1, 1))) \
    void name(Words<Plan> planWords, Words<Problem<Core>> problemWords) {                \
        Plan plan = __builtin_bit_cast(Plan, planWords);                                 \
        Problem<Core> problem = __builtin_bit_cast(Problem<Core>, problemWords);         \
        local Tile<Core, __VA_ARGS__>::Shared shared;                                    \
        Tile<Core, __VA_ARGS__>::run(problem, plan, shared);                             \
    }
