package hsa

import (
	"math"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// The version of HSA that the runtime follows.
const versionMajor, versionMinor = 1, 1

// The system's clock counts nanoseconds of CLOCK_MONOTONIC, since HIP
// subtracts our timestamps from its own. Go reads that clock without a system
// call, but only as the time since some moment.
var clockStart, clockAtStart = func() (time.Time, uint64) {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts) // every host has this clock
	return time.Now(), uint64(ts.Nano())
}()

func timestamp() uint64 { return clockAtStart + uint64(time.Since(clockStart)) }

// clockCounters reads the system's clock, in the ticks of the GPU's timestamps too.
func clockCounters() abi.ClockCounters {
	now := timestamp()
	return abi.ClockCounters{
		GPUClockCounter: now / (uint64(time.Second) / wallClockHz), CPUClockCounter: now,
		SystemClockCounter: now, SystemClockFrequency: uint64(time.Second),
	}
}

// Timeout converts a number of the system clock's ticks.
func Timeout(ticks uint64) time.Duration { return time.Duration(min(ticks, math.MaxInt64)) }

// noExtensions is an empty mask of extensions.
var noExtensions = valueOf([128]byte{})

// buildName lasts for ever, so a program may keep its address.
var buildName = [...]byte{'W', 'a', 'v', 'e', 't', 'a', 'n', 'k', 0}

var systemAttributes = attributes[abi.SystemInfo]{
	abi.SYSTEM_INFO_VERSION_MAJOR:       u16(versionMajor),
	abi.SYSTEM_INFO_VERSION_MINOR:       u16(versionMinor),
	abi.SYSTEM_INFO_TIMESTAMP_FREQUENCY: u64(uint64(time.Second)),
	abi.SYSTEM_INFO_SIGNAL_MAX_WAIT:     u64(math.MaxUint64),
	abi.SYSTEM_INFO_ENDIANNESS:          valueOf(abi.ENDIANNESS_LITTLE),
	abi.SYSTEM_INFO_MACHINE_MODEL:       valueOf(abi.MACHINE_MODEL_LARGE),
	abi.SYSTEM_INFO_EXTENSIONS:          supportedExtensions,

	abi.AMD_SYSTEM_INFO_BUILD_VERSION:             valueOf(vm.AddrOf(buildName[:])),
	abi.AMD_SYSTEM_INFO_MWAITX_ENABLED:            valueOf(false),
	abi.AMD_SYSTEM_INFO_DMABUF_SUPPORTED:          valueOf(true),
	abi.AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: valueOf(true),
	abi.AMD_SYSTEM_INFO_EXT_VERSION_MAJOR:         u16(1),
	abi.AMD_SYSTEM_INFO_EXT_VERSION_MINOR:         u16(15),
}

// SystemInfo returns an attribute of the system.
func (r *Runtime) SystemInfo(name abi.SystemInfo) (Value, error) {
	pageable := r.svm.byDefault != vm.NoAgent
	switch name {
	case abi.SYSTEM_INFO_TIMESTAMP:
		return u64(timestamp()), nil
	case abi.AMD_SYSTEM_INFO_SVM_SUPPORTED:
		return valueOf(pageable || !hipMapsManagedMemory()), nil
	case abi.AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT:
		return valueOf(pageable), nil
	case abi.AMD_SYSTEM_INFO_XNACK_ENABLED:
		return valueOf(r.config.System.GPU.XNACK == target.XNACKOn), nil
	default:
		return systemAttributes.get(name)
	}
}

var oldHIP = regexp.MustCompile(`/libamdhip64\.so\.[56]\b`)

// hipMapsManagedMemory reports whether HIP would map and unmap that by itself, so that we knew neither its bounds nor
// its end. Without SVM it takes pinned memory instead.
func hipMapsManagedMemory() bool {
	_, libraries := codeobj.FilesOfSelf()
	return slices.ContainsFunc(libraries, oldHIP.MatchString)
}
