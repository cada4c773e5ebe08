package hsa

import (
	"math"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

const isaPrefix = "amdgcn-amd-amdhsa--"

// isa is the instruction set of a GPU.
type isa struct {
	wavefronts []abi.Handle
	attributes attributes[abi.ISAInfo]
}

func (r *Runtime) addISAs(g *target.GPU) {
	r.exactISA = r.addISA(g, g.ID())
	if g.Generic != "" {
		r.genericISA = r.addISA(g, strings.Replace(g.ID(), g.Name, g.Generic, 1))
	}
}

func (r *Runtime) addISA(g *target.GPU, id string) abi.Handle {
	// The header leaves the NUL out of the name's length. ROCr counts it, and
	// its clients have come to rely on that.
	name := isaPrefix + id + "\x00"
	nearest := valueOf([3]bool{abi.DEFAULT_FLOAT_ROUNDING_MODE_NEAR: true})
	wavefront := r.wavefronts.add(attributes[abi.WavefrontInfo]{abi.WAVEFRONT_INFO_SIZE: u32(g.Lanes)})
	return r.isas.add(&isa{[]abi.Handle{wavefront}, attributes[abi.ISAInfo]{
		abi.ISA_INFO_NAME_LENGTH:        u32(len(name)),
		abi.ISA_INFO_NAME:               Value(name),
		abi.ISA_INFO_MACHINE_MODELS:     valueOf([2]bool{abi.MACHINE_MODEL_LARGE: true}),
		abi.ISA_INFO_PROFILES:           valueOf([2]bool{abi.PROFILE_BASE: true}),
		abi.ISA_INFO_FAST_F16_OPERATION: valueOf(true),
		abi.ISA_INFO_WORKGROUP_MAX_DIM:  maxWorkgroup(g),
		abi.ISA_INFO_WORKGROUP_MAX_SIZE: u32(g.MaxWorkgroup),
		abi.ISA_INFO_GRID_MAX_DIM:       valueOf(maxGrid),
		abi.ISA_INFO_GRID_MAX_SIZE:      u64(math.MaxUint64),
		abi.ISA_INFO_FBARRIER_MAX_SIZE:  u32(fbarriers),

		abi.ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES:                     nearest,
		abi.ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES:        nearest,
		abi.ISA_INFO_CALL_CONVENTION_COUNT:                            u32(1),
		abi.ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE:              u32(g.Lanes),
		abi.ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT: u32(g.WavesPerCU),
	}})
}

func maxWorkgroup(g *target.GPU) Value {
	n := uint16(g.MaxWorkgroup)
	return valueOf([3]uint16{n, n, n})
}

// ISAs lists an agent's instruction sets: its own, and then the generic one. Releases
// of HIP and OpenCL before 6.4 refuse an agent that has both.
func (r *Runtime) ISAs(agent abi.Handle) ([]abi.Handle, error) {
	a, err := r.agents.get(agent)
	if err != nil || a == r.cpu {
		return nil, err
	}
	r.reporter.GPUExamined()
	if r.genericISA == 0 || codeobj.OldRuntimeIsLoaded() {
		return []abi.Handle{r.exactISA}, nil
	}
	return []abi.Handle{r.exactISA, r.genericISA}, nil
}

// ISAByName finds the instruction set that runs code for the named target.
func (r *Runtime) ISAByName(name string) (abi.Handle, error) {
	id, ok := strings.CutPrefix(name, isaPrefix)
	switch g := r.config.System.GPU; {
	case !ok || !codeobj.TargetID(id).Suits(g):
		return 0, abi.STATUS_ERROR_INVALID_ISA_NAME
	case codeobj.TargetID(id).Processor() == g.Generic:
		return r.genericISA, nil
	}
	return r.exactISA, nil
}

// ISAInfo returns an attribute of an instruction set, or of one of its call conventions.
func (r *Runtime) ISAInfo(h abi.Handle, name abi.ISAInfo, convention uint32) (Value, error) {
	isa, err := r.isas.get(h)
	if err != nil {
		return nil, err
	}
	ofConvention := name == abi.ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE ||
		name == abi.ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT
	if ofConvention && convention != 0 {
		return nil, abi.STATUS_ERROR_INVALID_INDEX
	}
	return isa.attributes.get(name)
}

// ISACompatible reports whether code for one instruction set runs on another.
func (r *Runtime) ISACompatible(code, agent abi.Handle) (bool, error) {
	return code == agent || code == r.genericISA, r.isas.check(code, agent)
}
