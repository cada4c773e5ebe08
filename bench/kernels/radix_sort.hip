// rocPRIM's radix sort, as a runtime for the launcher. The arguments are the keys, and where to put them in order.
#include <rocprim/rocprim.hpp>

#include "../launcher/hip_memory.h"

void load_kernel(const char *, const char *) {}

void launch(const size_t *, const size_t *, argument *arguments, int) {
    static void *storage;
    static size_t bytes;
    auto sort = [&] {
        OK(rocprim::radix_sort_keys(storage, bytes, (unsigned *)arguments[0].buffer, (unsigned *)arguments[1].buffer,
                                    arguments[0].size / sizeof(unsigned)));
    };
    if (!storage) {
        sort(); // which only says how much it needs
        storage = allocate(bytes);
    }
    sort();
    OK(hipDeviceSynchronize());
}
