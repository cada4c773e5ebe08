// Debian's prebuilt rocSPARSE, against plain loops on the host. The entries are
// integers small enough that every sum is exact in any order, so results must be equal.
#include "harness.h"

#include <map>
#include <rocsparse/rocsparse.h>

static void ok(rocsparse_status status, Where where = {}) {
    if (status != rocsparse_status_success) throw std::runtime_error(where + ("rocSPARSE's status is " + show(int(status))));
}

// pick chooses the function for floats or for doubles.
template <class T, class Single, class Double> constexpr auto pick(Single *f32, Double *f64) {
    if constexpr (std::is_same_v<T, float>)
        return f32;
    else
        return f64;
}

#define TYPED(name) pick<T>(rocsparse_s##name, rocsparse_d##name)

constexpr auto plain = rocsparse_operation_none, transposed = rocsparse_operation_transpose;

// A Context has what most calls need.
struct Context {
    rocsparse_handle handle;
    rocsparse_mat_descr general;
    rocsparse_mat_info info;

    Context() {
        ok(rocsparse_create_handle(&handle));
        ok(rocsparse_create_mat_descr(&general));
        ok(rocsparse_create_mat_info(&info));
    }

    ~Context() {
        EXPECT(rocsparse_destroy_mat_info(info) == rocsparse_status_success);
        EXPECT(rocsparse_destroy_mat_descr(general) == rocsparse_status_success);
        EXPECT(rocsparse_destroy_handle(handle) == rocsparse_status_success);
    }
};

// An entry is never zero, so no result is -0. Products of doubles need more bits than a float has.
template <class T> static T entry() {
    return T(1 + generator() % (sizeof(T) == 4 ? 15 : 100000)) * (generator() & 1 ? 1 : -1);
}

template <class T> static vector<T> entries(size_t n) {
    return table<T>(n, [](size_t) { return entry<T>(); });
}

template <class T> struct Matrix {
    int m, n;
    vector<std::map<int, T>> rows;

    Matrix(int m, int n) : m(m), n(n), rows(m) {}

    Matrix transpose() const {
        Matrix t(n, m);
        for (int i = 0; i < m; i++)
            for (auto [j, value] : rows[i]) t.rows[j][i] = value;
        return t;
    }

    // multiply makes y into alpha A x + beta y.
    void multiply(T alpha, const T *x, T beta, T *y) const {
        for (int i = 0; i < m; i++) {
            y[i] *= beta;
            for (auto [j, value] : rows[i]) y[i] += alpha * value * x[j];
        }
    }

    vector<int> starts() const {
        vector<int> starts = {0};
        for (auto &row : rows) starts.push_back(starts.back() + row.size());
        return starts;
    }

    vector<int> columns() const { return flatten(&std::pair<const int, T>::first); }
    vector<T> values() const { return flatten(&std::pair<const int, T>::second); }

private:
    template <class Field, class Pair> auto flatten(Field Pair::*field) const {
        vector<std::remove_const_t<Field>> all;
        for (auto &row : rows)
            for (auto &pair : row) all.push_back(pair.*field);
        return all;
    }
};

// irregular has rows of about the usual length, runs of empty ones, and a few that halve from a full one down.
template <class T> static Matrix<T> irregular(int m, int n, int usual) {
    Matrix<T> a(m, n);
    for (int i = 0; i < m; i++)
        if (i % 50 > 5 && i != m - 1)
            for (int k = generator() % (2 * usual + 1); k > 0; k--) a.rows[i][generator() % n] = entry<T>();
    for (int step = 1; step < n; step *= 2) {
        auto &row = a.rows[1 + generator() % (m - 2)];
        for (int j = generator() % step; j < n; j += step) row[j] = entry<T>();
    }
    return a;
}

// A CSR is a matrix in device memory.
template <class T> struct CSR {
    int nonzeros;
    Buffer<int> starts, columns;
    Buffer<T> values;

    explicit CSR(const Matrix<T> &a) : nonzeros(a.starts().back()), starts(a.starts()), columns(a.columns()), values(a.values()) {}
    CSR(int m, int nonzeros) : nonzeros(nonzeros), starts(m + 1), columns(nonzeros), values(nonzeros) {}

    void expectToBe(const Matrix<T> &want, Where where = {}) const {
        expectSame(starts.read(), want.starts(), where);
        expectSame(columns.read(), want.columns(), where);
        expectSame(values.read(), want.values(), where);
    }
};

template <class T> static void expectCsrmv(const Matrix<T> &a, rocsparse_operation op, bool analysed) {
    Context c;
    CSR<T> d(a);
    const T alpha = 2, beta = -3;
    const Matrix<T> applied = op == plain ? a : a.transpose();
    auto x = entries<T>(applied.n), y = entries<T>(applied.m);
    Buffer<T> dx(x), dy(y);
    if (analysed) ok(TYPED(csrmv_analysis)(c.handle, op, a.m, a.n, d.nonzeros, c.general, d.values, d.starts, d.columns, c.info));
    for (int again = 0; again < 2; again++) { // workgroups that share a long row leave flags for the next call
        ok(TYPED(csrmv)(c.handle, op, a.m, a.n, d.nonzeros, &alpha, c.general, d.values, d.starts, d.columns,
                        analysed ? c.info : nullptr, dx, &beta, dy));
        applied.multiply(alpha, x.data(), beta, y.data());
        expectSame(dy.read(), y);
    }
}

// The mean length of a row decides how many lanes share one.
template <class T> static void csrmv(int size) {
    for (int usual : {1, 4, 10, 24, 50, 100}) expectCsrmv(irregular<T>(size, size / 2, usual), plain, false);
    expectCsrmv(irregular<T>(size, size / 2, 10), transposed, false);
}

// Analysis packs short rows into one workgroup, and spreads a long one over several.
template <class T> static void csrmv_analysed(int size) {
    for (int usual : {2, 60}) expectCsrmv(irregular<T>(size, 9001, usual), plain, true);
}

template <class T> static void expectCsrmm(const Matrix<T> &a, rocsparse_operation opB, int width) {
    Context c;
    CSR<T> d(a);
    const T alpha = 2, beta = -3;
    auto b = entries<T>(a.n * width), out = entries<T>(a.m * width); // by columns
    Buffer<T> db(opB == plain ? b : table<T>(b.size(), [&](size_t i) { return b[i % width * a.n + i / width]; })), dOut(out);
    ok(TYPED(csrmm)(c.handle, plain, opB, a.m, width, a.n, d.nonzeros, &alpha, c.general, d.values, d.starts, d.columns, db,
                    opB == plain ? a.n : width, &beta, dOut, a.m));
    for (int j = 0; j < width; j++) a.multiply(alpha, &b[j * a.n], beta, &out[j * a.m]);
    expectSame(dOut.read(), out);
}

template <class T> static void csrmm(int size) {
    for (int usual : {3, 40})
        for (auto opB : {plain, transposed})
            for (int width : {3, 71}) expectCsrmm(irregular<T>(size / 4, size / 3, usual), opB, width);
}

template <class T> static void csr2csc(int size) {
    Context c;
    auto a = irregular<T>(size, size + 13, size / 120 + 1);
    CSR<T> d(a), t(a.n, d.nonzeros);
    size_t bytes;
    ok(rocsparse_csr2csc_buffer_size(c.handle, a.m, a.n, d.nonzeros, d.starts, d.columns, rocsparse_action_numeric, &bytes));
    Buffer<u8> storage(bytes);
    ok(TYPED(csr2csc)(c.handle, a.m, a.n, d.nonzeros, d.values, d.starts, d.columns, t.values, t.columns, t.starts,
                      rocsparse_action_numeric, rocsparse_index_base_zero, storage));
    t.expectToBe(a.transpose());
}

// A wave solves a row, and spins until the rows that it needs are solved.
template <class T> static void expectCsrsv(const Matrix<T> &a, rocsparse_fill_mode triangle, rocsparse_operation op) {
    Context c;
    CSR<T> d(a);
    const T alpha = 0.5;
    vector<T> x = entries<T>(a.m), b(a.m);
    (op == plain ? a : a.transpose()).multiply(1 / alpha, x.data(), 0, b.data());
    Buffer<T> db(b), dx(a.m);

    ok(rocsparse_set_mat_fill_mode(c.general, triangle));
    size_t bytes;
    ok(TYPED(csrsv_buffer_size)(c.handle, op, a.m, d.nonzeros, c.general, d.values, d.starts, d.columns, c.info, &bytes));
    Buffer<u8> storage(bytes);
    ok(TYPED(csrsv_analysis)(c.handle, op, a.m, d.nonzeros, c.general, d.values, d.starts, d.columns, c.info,
                             rocsparse_analysis_policy_force, rocsparse_solve_policy_auto, storage));
    ok(TYPED(csrsv_solve)(c.handle, op, a.m, d.nonzeros, &alpha, c.general, d.values, d.starts, d.columns, c.info, db, dx,
                          rocsparse_solve_policy_auto, storage));
    expectSame(dx.read(), x);
}

template <class T> static void csrsv(int size) {
    auto lower = irregular<T>(size, size, 6);
    for (int i = 0; i < size; i++) {
        auto &row = lower.rows[i];
        row.erase(row.lower_bound(i), row.end());
        row[i] = 1 << generator() % 4;             // dividing by it is exact
        if (i > size / 2) row[i - 1] = entry<T>(); // a chain through half of the workgroups
    }
    expectCsrsv(lower, rocsparse_fill_mode_lower, plain);
    expectCsrsv(lower, rocsparse_fill_mode_lower, transposed);
    expectCsrsv(lower.transpose(), rocsparse_fill_mode_upper, plain);
}

// Rows are grouped by their number of products. Most groups have a size of hash table, and the last takes several passes.
template <class T> static void csrgemm(int size) {
    Context c;
    const T alpha = 2, *noBeta = nullptr;
    auto a = irregular<T>(size / 2, size, 2), b = irregular<T>(size, 2 * size, 3);
    Matrix<T> want(a.m, b.n);
    for (int i = 0; i < a.m; i++)
        for (auto [k, left] : a.rows[i])
            for (auto [j, right] : b.rows[k]) want.rows[i][j] += alpha * left * right;

    CSR<T> da(a), db(b), product(a.m, want.starts().back());
    size_t bytes;
    ok(TYPED(csrgemm_buffer_size)(c.handle, plain, plain, a.m, b.n, a.n, &alpha, c.general, da.nonzeros, da.starts, da.columns,
                                  c.general, db.nonzeros, db.starts, db.columns, noBeta, nullptr, 0, nullptr, nullptr, c.info,
                                  &bytes));
    Buffer<u8> storage(bytes);
    int nonzeros;
    ok(rocsparse_csrgemm_nnz(c.handle, plain, plain, a.m, b.n, a.n, c.general, da.nonzeros, da.starts, da.columns, c.general,
                             db.nonzeros, db.starts, db.columns, nullptr, 0, nullptr, nullptr, c.general, product.starts,
                             &nonzeros, c.info, storage));
    if (nonzeros != product.nonzeros) return fail("the product has " + show(nonzeros) + " entries, want " + show(product.nonzeros));
    ok(TYPED(csrgemm)(c.handle, plain, plain, a.m, b.n, a.n, &alpha, c.general, da.nonzeros, da.values, da.starts, da.columns,
                      c.general, db.nonzeros, db.values, db.starts, db.columns, noBeta, nullptr, 0, nullptr, nullptr, nullptr,
                      c.general, product.values, product.starts, product.columns, c.info, storage));
    product.expectToBe(want);
}

#define IN_EACH_TYPE_AND_SIZE(name)               \
    CASE(name##_f32) { name<float>(301); }        \
    CASE(name##_f64) { name<double>(301); }       \
    CASE(name##_f32_large) { name<float>(5003); } \
    CASE(name##_f64_large) { name<double>(5003); }

IN_EACH_TYPE_AND_SIZE(csrmv)
IN_EACH_TYPE_AND_SIZE(csrmv_analysed)
IN_EACH_TYPE_AND_SIZE(csrmm)
IN_EACH_TYPE_AND_SIZE(csr2csc)
IN_EACH_TYPE_AND_SIZE(csrsv)
IN_EACH_TYPE_AND_SIZE(csrgemm)
