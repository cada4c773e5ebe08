"""Opens HIP and HSA as Python's users do, and prints a word that a kernel of HIP's has set."""
import ctypes
import sys

hip = ctypes.CDLL(sys.argv[1])
device, word = ctypes.c_void_p(), ctypes.c_int()
assert hip.hipMalloc(ctypes.byref(device), ctypes.c_size_t(4)) == 0
assert hip.hipMemsetD32(device, 42, ctypes.c_size_t(1)) == 0
assert hip.hipMemcpyDtoH(ctypes.byref(word), device, ctypes.c_size_t(4)) == 0

# This fails unless the name leads to the runtime that HIP has started.
frequency = ctypes.c_uint64()
assert ctypes.CDLL("libhsa-runtime64.so").hsa_system_get_info(3, ctypes.byref(frequency)) == 0
print(word.value)
