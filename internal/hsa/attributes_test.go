package hsa

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestSettingsShapeTheGPU(t *testing.T) {
	f := start(t, "WAVETANK_GPU=gfx942", "WAVETANK_CUS=3")
	isa := testenv.Must(f.ISAs(f.gpu.handle))[0]
	name := string(testenv.Must(f.ISAInfo(isa, abi.ISA_INFO_NAME, 0)))
	if name != "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-\x00" {
		t.Errorf("the instruction set is %q", name)
	}
	if cus := decode[uint32](f.AgentInfo(f.gpu.handle, abi.AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT)); cus != 3 {
		t.Errorf("there are %d compute units", cus)
	}
	if testenv.Must(f.ISAByName("amdgcn-amd-amdhsa--gfx942")) != isa {
		t.Error("gfx942 names another instruction set")
	}
	f.want(errorOf(f.ISAByName("amdgcn-amd-amdhsa--gfx942:xnack+")), abi.STATUS_ERROR_INVALID_ISA_NAME)
	f.want(errorOf(f.AgentInfo(f.gpu.handle, 0xbad)), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

// The figures are those of AMD's table of specifications, and of ROCr's source.
func TestFactsOfAnMI300X(t *testing.T) {
	f := start(t, "WAVETANK_GPU=gfx942", "WAVETANK_GPUS=2")
	gpu := f.gpu.handle
	link := func(to *agent) abi.LinkInfo {
		return decode[abi.LinkInfo](f.AgentPoolInfo(gpu, to.pools[0], abi.AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO))
	}
	var isas []string
	for _, isa := range testenv.Must(f.ISAs(gpu)) {
		name := string(testenv.Must(f.ISAInfo(isa, abi.ISA_INFO_NAME, 0)))
		isas = append(isas, strings.Trim(strings.TrimPrefix(name, isaPrefix), "\x00"))
	}
	got := fmt.Sprintln(
		decode[uint32](f.AgentInfo(gpu, abi.AMD_AGENT_INFO_NUM_XCC)),
		decode[uint64](f.AgentInfo(gpu, abi.AMD_AGENT_INFO_SCRATCH_LIMIT_MAX))>>30,
		decode[[4]uint32](f.AgentInfo(gpu, abi.AGENT_INFO_CACHE_SIZE)),
		decode[abi.Dim3](f.AgentInfo(gpu, abi.AGENT_INFO_GRID_MAX_DIM)),
		link(f.cpu).NUMADistance, link(f.gpus[1]).NUMADistance, isas)
	const want = "8 32 [32768 33554432 268435456 0] {2147483647 65535 65535} 20 15 " +
		"[gfx942:sramecc+:xnack- gfx9-4-generic:sramecc+:xnack-]\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestClockCountersReadTheSystemsClock(t *testing.T) {
	f := start(t)
	now := func() uint64 { return decode[uint64](f.SystemInfo(abi.SYSTEM_INFO_TIMESTAMP)) }
	before := now()
	c := decode[abi.ClockCounters](f.AgentInfo(f.gpu.handle, abi.AMD_AGENT_INFO_CLOCK_COUNTERS))
	inTime := before <= c.SystemClockCounter && c.SystemClockCounter <= now()
	if !inTime || c.SystemClockFrequency != 1e9 || c.GPUClockCounter != c.SystemClockCounter/10 {
		t.Errorf("got %+v just after %d", c, before)
	}
}

func TestScratchLimitChangesOnlyWithAsyncReclaim(t *testing.T) {
	f := start(t, "WAVETANK_GPU=gfx942")
	limit := func() uint64 {
		return decode[uint64](f.AgentInfo(f.gpu.handle, abi.AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT))
	}
	f.want(f.SetScratchLimit(f.gpu.handle, 32<<30+1), abi.STATUS_ERROR_INVALID_ARGUMENT)
	first := limit()
	f.want(f.SetScratchLimit(f.gpu.handle, 1<<20), abi.STATUS_SUCCESS)
	if first != 24<<30 || limit() != 1<<20 {
		t.Errorf("the limit went from %d to %d", first, limit())
	}
	for _, f := range []*fixture{start(t), start(t, "WAVETANK_GPU=gfx942", "HSA_ENABLE_SCRATCH_ASYNC_RECLAIM=0")} {
		f.want(f.SetScratchLimit(f.gpu.handle, 1<<20), abi.STATUS_ERROR_INVALID_ARGUMENT)
	}
}

func TestNoCopyEngineIsPreferred(t *testing.T) {
	f := start(t)
	if mask := testenv.Must(f.PreferredCopyEngines(f.gpu.handle, f.cpu.handle)); mask != 0 {
		t.Errorf("got the mask %#x", mask)
	}
	f.want(errorOf(f.PreferredCopyEngines(f.gpu.handle, f.gpu.handle)), abi.STATUS_ERROR_INVALID_AGENT)
}

var (
	documented = regexp.MustCompile(`(?s)/\*\*((?:[^*]|\*[^/])*)\*/\s*(HSA_\w+_INFO_\w+)`)
	statedType = regexp.MustCompile(`type of this attribute is (?:an? )?(?:NUL-terminated )?(?:::)?` +
		`(bool(?:\[\d+\])?|char\[\d+\]|\w+_t(?:\[\d+\])?)`)
)

// A value that is too wide overwrites the caller's stack. Only the headers' comments give the widths.
func TestAttributesHaveTheirDocumentedWidths(t *testing.T) {
	headers := hsatest.Newest(t)
	var source strings.Builder
	for _, match := range documented.FindAllStringSubmatch(headers.CC(t, "", "-E", "-C"), -1) {
		comment := strings.Join(strings.Fields(strings.ReplaceAll(match[1], "*", " ")), " ")
		if stated := statedType.FindStringSubmatch(comment); stated != nil {
			fmt.Fprintf(&source, `printf("%s %%d %%zu\n", %[1]s, sizeof(%s));`, match[2], stated[1])
		}
	}
	program := filepath.Join(t.TempDir(), "widths")
	headers.CC(t, "int main(void) {"+source.String()+"}", "-o", program)

	f := start(t)
	e := f.kernels()
	queries := map[string]func(n uint32) (Value, error){
		"SYSTEM":      func(n uint32) (Value, error) { return f.SystemInfo(abi.SystemInfo(n)) },
		"AGENT":       func(n uint32) (Value, error) { return f.AgentInfo(f.gpu.handle, abi.AgentInfo(n)) },
		"ISA":         func(n uint32) (Value, error) { return f.ISAInfo(f.exactISA, abi.ISAInfo(n), 0) },
		"REGION":      func(n uint32) (Value, error) { return f.RegionInfo(f.gpu.pools[0], abi.RegionInfo(n)) },
		"MEMORY_POOL": func(n uint32) (Value, error) { return f.PoolInfo(f.gpu.pools[0], abi.PoolInfo(n)) },
		"EXECUTABLE":  func(n uint32) (Value, error) { return f.ExecutableInfo(e, abi.ExecutableInfo(n)) },
		"EXECUTABLE_SYMBOL": func(n uint32) (Value, error) {
			return f.SymbolInfo(testenv.Must(f.Symbol(e, "trap.kd")), abi.SymbolInfo(n))
		},
		"AGENT_MEMORY_POOL": func(n uint32) (Value, error) {
			return f.AgentPoolInfo(f.gpu.handle, f.cpu.pools[0], abi.AgentPoolInfo(n))
		},
	}
	checked := 0
	for line := range strings.Lines(string(testenv.Run(t, nil, program))) {
		var name string
		var number, width int
		testenv.Must(fmt.Sscan(line, &name, &number, &width))
		family, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "HSA_"), "AMD_"), "_INFO_")
		if query := queries[family]; query != nil {
			checked++
			if v, err := query(uint32(number)); len(v) != width {
				t.Errorf("%s has %d bytes, want %d (%v)", name, len(v), width, err)
			}
		}
	}
	if checked < 100 {
		t.Errorf("checked only %d attributes", checked)
	}
}
