"""Takes the steps that PyTorch's wheel for ROCm takes: wheel.py KERNELS LIBRARY...

The libraries are the wheel's own HIP and HSA, and KERNELS is built from wheel.hip. Each step prints its name.
"""
import ctypes
import faulthandler
import importlib.util
import multiprocessing
import sys
import threading
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

COUNT, BYTES = 1024, 4096
TO_DEVICE, TO_HOST = 1, 2

# At import, the libraries are opened by their paths for all to see, and then the kernels.
faulthandler.enable()
libraries = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in sys.argv[2:]]
hip = next(library for library in libraries if hasattr(library, "hipMalloc"))
kernels = ctypes.CDLL(sys.argv[1])
fork = multiprocessing.get_context("fork")


def ok(status):
    assert status == 0, status


def allocate(allocator, *flags):
    address = c_void_p()
    ok(allocator(byref(address), c_size_t(BYTES), *flags))
    return address


def triple(device, host):
    """Has a kernel triple some numbers in the host's memory, by way of the device's."""
    before = host[:COUNT]
    ok(hip.hipMemcpyAsync(device, host, c_size_t(BYTES), TO_DEVICE, None))
    ok(kernels.launch_triple(device, COUNT))
    ok(hip.hipMemcpy(host, device, c_size_t(BYTES), TO_HOST))
    assert host[:COUNT] == [3 * x for x in before]


def numbers():
    return (c_int * COUNT)(*range(COUNT))


def count_through_smi():
    """PyTorch does this first, since unlike HIP's count it leaves a process free to fork."""
    import amdsmi

    amdsmi.amdsmi_init()
    (gpu,) = amdsmi.amdsmi_get_processor_handles()
    assert amdsmi.amdsmi_get_gpu_asic_info(gpu)["market_name"].endswith("(Wavetank)")
    assert amdsmi.amdsmi_get_gpu_vram_usage(gpu)["vram_used"] == 0
    assert amdsmi.amdsmi_get_gpu_activity(gpu)["gfx_activity"] == 0


def first_use():
    count = c_int()
    ok(hip.hipGetDeviceCount(byref(count)))
    assert count.value == 1
    triple(allocate(hip.hipMalloc), numbers())


def fork_before_first_use():
    child = fork.Process(target=first_use)
    child.start()
    child.join()
    ok(child.exitcode)


def own_runtime():
    """AMD's runtime is loaded, but no handle leads to it."""
    build_version = 0x200
    with open("/proc/self/maps", encoding="utf-8") as maps:
        mapped = maps.read()
    for path, library in zip(sys.argv[2:], libraries):
        version = c_char_p()
        ok(library.hsa_system_get_info(build_version, byref(version)))
        assert path in mapped and version.value == b"Wavetank", path


def batch(number):
    return [number] * COUNT


def data_loader():
    """Workers that are forked after the first use make batches, and a thread pins each."""
    device = allocate(hip.hipMalloc)
    triple(device, numbers())
    pinned = []

    def pin(batches):
        for values in batches:
            memory = ctypes.cast(allocate(hip.hipHostMalloc, 0), POINTER(c_int * COUNT)).contents
            memory[:] = values
            pinned.append(memory)

    for _ in range(2):  # each epoch forks again, while a kernel may still run
        ok(kernels.launch_triple(device, COUNT))
        with fork.Pool(2) as workers:
            thread = threading.Thread(target=pin, args=[workers.imap(batch, range(4))])
            thread.start()
            thread.join()
        for memory in pinned:
            triple(device, memory)
    assert [memory[5] for memory in pinned] == [0, 9, 18, 27, 0, 3, 6, 9]


def expandable_segment():
    """This reserves 9/8 of the GPU's memory, and maps and unmaps pieces of 2 MiB as they are needed."""
    piece, pinned, on_device, read_write = 2 << 20, 1, 1, 3
    properties, access = (c_int * 8)(pinned, 0, on_device, 0), (c_int * 3)(on_device, 0, read_write)
    free, total, base = c_size_t(), c_size_t(), c_void_p()
    ok(hip.hipMemGetInfo(byref(free), byref(total)))
    size = c_size_t(total.value * 9 // 8 // piece * piece)
    ok(hip.hipMemAddressReserve(byref(base), size, c_size_t(0), None, c_uint64(0)))
    handles = {}

    def at(index, offset=0):
        return c_void_p(base.value + index * piece + offset)

    def grow(first, count):
        for i in range(first, first + count):
            handles[i] = c_void_p()
            ok(hip.hipMemCreate(byref(handles[i]), c_size_t(piece), properties, c_uint64(0)))
            ok(hip.hipMemMap(at(i), c_size_t(piece), c_size_t(0), handles[i], c_uint64(0)))
        ok(hip.hipMemSetAccess(at(first), c_size_t(count * piece), access, c_size_t(1)))

    def shrink(index):
        ok(hip.hipDeviceSynchronize())
        ok(hip.hipMemUnmap(at(index), c_size_t(piece)))
        ok(hip.hipMemRelease(handles.pop(index)))

    grow(0, 1)
    kept, seen = numbers(), (c_int * COUNT)()
    triple(at(0), kept)
    grow(1, 2)
    for boundary in 1, 2:  # a tensor may lie across two pieces
        triple(at(boundary, -BYTES // 2), numbers())
    shrink(1)
    grow(1, 1)
    triple(at(2, -BYTES // 2), numbers())
    ok(hip.hipMemcpy(seen, at(0), c_size_t(BYTES), TO_HOST))
    assert seen[:] == kept[:]
    for index in list(handles):
        shrink(index)
    ok(hip.hipMemAddressFree(base, size))


steps = [fork_before_first_use, first_use, own_runtime, data_loader, expandable_segment]
if importlib.util.find_spec("amdsmi"):
    steps.insert(0, count_through_smi)
for step in steps:
    step()
    print(step.__name__, flush=True)
