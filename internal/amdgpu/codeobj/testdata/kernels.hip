// Device code with one of everything that a loader meets. It needs no headers.
#define DEVICE __attribute__((device))
#define GLOBAL __attribute__((global))

struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

DEVICE int counters[4] = {1, 2, 3, 4};
DEVICE int zeros[5000];
DEVICE int *third = &counters[2];
__attribute__((constant)) const float weights[2] = {0.25f, 0.75f};

static DEVICE __attribute__((noinline)) int twice(int x) { return 2 * x; }
DEVICE int (*callback)(int) = twice;

namespace demo {
template <typename T, int N> GLOBAL void scale(T *data, T factor, char tag) {
	__attribute__((shared)) T tile[N];
	unsigned lane = __builtin_amdgcn_workitem_id_x();
	tile[lane] = data[lane];
	__builtin_amdgcn_s_barrier();
	data[lane] = tile[N - 1 - lane] * factor * weights[tag];
}
template GLOBAL void scale<double, 64>(double *, double, char);
} // namespace demo

extern "C" GLOBAL void call(int i) { zeros[i] = callback(*third); }
