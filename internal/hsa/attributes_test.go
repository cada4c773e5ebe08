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
	isa := must(f.ISAs(f.gpu.handle))[0]
	if name := string(must(f.ISAInfo(isa, abi.ISA_INFO_NAME, 0))); name != "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-\x00" {
		t.Errorf("the instruction set is %q", name)
	}
	if cus := decode[uint32](f.AgentInfo(f.gpu.handle, abi.AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT)); cus != 3 {
		t.Errorf("there are %d compute units", cus)
	}
	if must(f.ISAByName("amdgcn-amd-amdhsa--gfx942")) != isa {
		t.Error("gfx942 names another instruction set")
	}
	f.want(errorOf(f.ISAByName("amdgcn-amd-amdhsa--gfx942:xnack+")), abi.STATUS_ERROR_INVALID_ISA_NAME)
	f.want(errorOf(f.AgentInfo(f.gpu.handle, 0xbad)), abi.STATUS_ERROR_INVALID_ARGUMENT)
}

var (
	documented = regexp.MustCompile(`(?s)/\*\*((?:[^*]|\*[^/])*)\*/\s*(HSA_\w+_INFO_\w+)`)
	statedType = regexp.MustCompile(`type of this attribute is (?:an? )?(?:NUL-terminated )?(?:::)?(bool(?:\[\d+\])?|char\[\d+\]|\w+_t(?:\[\d+\])?)`)
)

// A value that is too wide overwrites the caller's stack. Only the headers' comments give the widths.
func TestAttributesHaveTheirDocumentedWidths(t *testing.T) {
	headers := hsatest.ROCm(t)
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
		"SYSTEM":            func(n uint32) (Value, error) { return f.SystemInfo(abi.SystemInfo(n)) },
		"AGENT":             func(n uint32) (Value, error) { return f.AgentInfo(f.gpu.handle, abi.AgentInfo(n)) },
		"ISA":               func(n uint32) (Value, error) { return f.ISAInfo(f.gpu.isas[0], abi.ISAInfo(n), 0) },
		"REGION":            func(n uint32) (Value, error) { return f.RegionInfo(f.gpu.pools[0], abi.RegionInfo(n)) },
		"MEMORY_POOL":       func(n uint32) (Value, error) { return f.PoolInfo(f.gpu.pools[0], abi.PoolInfo(n)) },
		"EXECUTABLE":        func(n uint32) (Value, error) { return f.ExecutableInfo(e, abi.ExecutableInfo(n)) },
		"EXECUTABLE_SYMBOL": func(n uint32) (Value, error) { return f.SymbolInfo(must(f.Symbol(e, "trap.kd")), abi.SymbolInfo(n)) },
		"AGENT_MEMORY_POOL": func(n uint32) (Value, error) {
			return f.AgentPoolInfo(f.gpu.handle, f.cpu.pools[0], abi.AgentPoolInfo(n))
		},
	}
	checked := 0
	for line := range strings.Lines(string(testenv.Run(t, nil, program))) {
		var name string
		var number, width int
		must(fmt.Sscan(line, &name, &number, &width))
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
