package hsa

import (
	"fmt"
	"math/bits"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// Descriptions of the hardware that only a few programs ask for.

func (r *Runtime) addCaches(sizes target.Caches) (caches []abi.Handle) {
	for i, size := range sizes {
		if size == 0 {
			break
		}
		level := uint8(1 + i)
		name := fmt.Sprint("L", level)
		caches = append(caches, r.caches.add(attributes[abi.CacheInfo]{
			abi.CACHE_INFO_NAME_LENGTH: u32(len(name)), abi.CACHE_INFO_NAME: Value(name + "\x00"),
			abi.CACHE_INFO_LEVEL: valueOf(level), abi.CACHE_INFO_SIZE: valueOf(size),
		}))
	}
	return caches
}

// Caches lists an agent's data caches.
func (r *Runtime) Caches(agent abi.Handle) ([]abi.Handle, error) {
	a, err := r.agents.get(agent)
	if err != nil {
		return nil, err
	}
	return a.caches, nil
}

// CacheInfo returns an attribute of a cache.
func (r *Runtime) CacheInfo(h abi.Handle, name abi.CacheInfo) (Value, error) {
	a, err := r.caches.get(h)
	if err != nil {
		return nil, err
	}
	return a.get(name)
}

// Wavefronts lists the kinds of wave that an instruction set has.
func (r *Runtime) Wavefronts(h abi.Handle) ([]abi.Handle, error) {
	isa, err := r.isas.get(h)
	if err != nil {
		return nil, err
	}
	return isa.wavefronts, nil
}

// WavefrontInfo returns an attribute of a kind of wave.
func (r *Runtime) WavefrontInfo(h abi.Handle, name abi.WavefrontInfo) (Value, error) {
	a, err := r.wavefronts.get(h)
	if err != nil {
		return nil, err
	}
	return a.get(name)
}

// AgentExceptionPolicies returns the mask of those that an agent supports.
// Exception flags are not kept, so there are none.
func (r *Runtime) AgentExceptionPolicies(agent abi.Handle, p abi.Profile) (uint16, error) {
	return 0, checkProfile(r.agents.check(agent), p)
}

// ISAExceptionPolicies is like [Runtime.AgentExceptionPolicies].
func (r *Runtime) ISAExceptionPolicies(isa abi.Handle, p abi.Profile) (uint16, error) {
	return 0, checkProfile(r.isas.check(isa), p)
}

func checkProfile(err error, p abi.Profile) error {
	if err == nil && p > abi.PROFILE_FULL {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return err
}

// RoundMethod says how often a multiply-add rounds.
func (r *Runtime) RoundMethod(isa abi.Handle, t abi.FloatType, flush abi.FlushMode) (abi.RoundMethod, error) {
	err := r.isas.check(isa)
	oneType := bits.OnesCount32(uint32(t)) == 1 && t <= abi.FP_TYPE_64
	knownFlush := flush == abi.FLUSH_MODE_FTZ || flush == abi.FLUSH_MODE_NON_FTZ
	if err == nil && (!oneType || !knownFlush) {
		err = abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return abi.ROUND_METHOD_SINGLE, err
}

// SystemTick converts a time of a packet or a copy, which is already on the system's clock.
func (r *Runtime) SystemTick(agent abi.Handle, tick uint64) (uint64, error) {
	return tick, errorOf(r.gpuOf(agent))
}

func errorOf[T any](_ T, err error) error { return err }
