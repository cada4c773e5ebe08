package hsa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/scratch"
	"github.com/wavetank/wavetank/internal/vm"
)

// ROCr's defaults and limits.
const (
	scratchPerLane       = 2048
	scratchSingleLimit   = 140 << 20
	scratchQueues        = 128 // that an aperture is sized for
	aperturePerChiplet   = 4 << 30
	asyncLimitPerChiplet = 3 << 30
)

func mostScratch(g *target.GPU) uint64 { return uint64(g.Chiplets) * aperturePerChiplet }

// ScratchConfig describes each GPU's pool of scratch memory.
type ScratchConfig struct {
	Aperture uint64 // the size of the pool, in bytes

	policy scratch.Policy
	quiet  bool // a failed reservation gives no warning
	async  bool // the program may change the policy's AsyncLimit
}

// ScratchFromEnv returns what ROCr would choose for a system, given its variables.
func ScratchFromEnv(s topology.System, getenv func(string) string) (ScratchConfig, error) {
	var errs []error
	bytes := func(variable string, fallback uint64) uint64 {
		text := strings.TrimSpace(getenv(variable))
		if text == "" {
			return fallback
		}
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %q is not a whole number of bytes", variable, text))
		}
		return n
	}
	most := mostScratch(s.GPU)
	perLane := cmp.Or(min(bytes("HSA_SCRATCH_MEM", 0), most), scratchPerLane)
	perQueue := min(perLane*uint64(s.CUs*s.GPU.WavesPerCU*s.GPU.Lanes), most)
	asyncLimit := cmp.Or(bytes("HSA_SCRATCH_SINGLE_LIMIT_ASYNC", 0), uint64(s.GPU.Chiplets)*asyncLimitPerChiplet)
	config := ScratchConfig{
		Aperture: min(perQueue*scratchQueues, most),
		quiet:    getenv("HSA_ENABLE_QUEUE_FAULT_MESSAGE") == "0",
		async:    s.GPU.Has(target.AsyncScratchReclaim) && getenv("HSA_ENABLE_SCRATCH_ASYNC_RECLAIM") != "0",
		policy: scratch.Policy{
			AsyncLimit:  min(asyncLimit, most),
			SingleLimit: min(bytes("HSA_SCRATCH_SINGLE_LIMIT", scratchSingleLimit), most),
			NoReclaim:   getenv("HSA_NO_SCRATCH_RECLAIM") == "1",
			NoLimiter:   getenv("HSA_NO_SCRATCH_THREAD_LIMITER") == "1",
		},
	}
	return config, errors.Join(errs...)
}

// agentScratch is a GPU's pool, and maps its blocks out of the GPU's memory.
type agentScratch struct {
	*scratch.Pool
	owner *agent
	async bool
	warn  func(error) // of a failed reservation
}

func (r *Runtime) newScratch(a *agent) *agentScratch {
	config := r.config.Scratch
	s := &agentScratch{owner: a, async: config.async}
	s.Pool = scratch.NewPool(config.Aperture, s, config.policy)
	var once sync.Once
	s.warn = func(err error) {
		if config.quiet {
			return
		}
		once.Do(func() {
			r.reporter.Explain(fmt.Errorf("warning: no scratch memory is reserved on GPU %d, "+
				"which matters only to kernels that need some: %w", a.card.Number, err))
		})
	}
	return s
}

func (s *agentScratch) Map(b *scratch.Block) ([]byte, error) {
	pages, err := vm.Reserve(int(b.Size()))
	if err != nil {
		return nil, err
	}
	taken := s.owner.take(pages)
	if !taken {
		pages.Release()
		return nil, abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	return pages, nil
}

func (s *agentScratch) Unmap(b *scratch.Block) {
	s.owner.refund(b.Bytes, nil)
	vm.Pages(b.Bytes).Release()
}

// close unmaps every block, once no queue has one.
func (s *agentScratch) close() {
	s.Trim()
	s.Unreserve(0)
}

// reserve is only an optimisation, so each new queue tries again, and none fails for it.
func (s *agentScratch) reserve() {
	if err := s.Reserve(s.owner.room()); err != nil {
		s.warn(err)
	}
}

// SetScratchLimit changes the size above which a queue may not keep its scratch between dispatches.
func (r *Runtime) SetScratchLimit(agent abi.Handle, limit uint64) error {
	a, err := r.gpuOf(agent)
	switch {
	case err != nil:
		return err
	case !a.scratch.async || limit > mostScratch(a.card.GPU):
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	a.scratch.SetAsyncLimit(limit)
	return nil
}

// scratchFor returns the scratch memory for the queue's present dispatch.
func (q *Queue) scratchFor(ctx context.Context, need gpu.ScratchNeed) ([]byte, error) {
	system := &q.runtime.config.System
	waveBytes, groupWaves := uint64(need.WaveBytes), uint64(need.GroupWaves)
	deviceWaves := uint64(system.CUs * system.GPU.WavesPerCU)
	residentGroups := min(need.Groups, deviceWaves/groupWaves)
	request := scratch.Request{
		Group:       groupWaves * waveBytes,
		Dispatch:    residentGroups * groupWaves * waveBytes,
		Device:      deviceWaves * waveBytes,
		Cooperative: q.cooperative,
	}
	if q.scratch != nil && uint64(len(q.scratch.Bytes)) >= request.Dispatch {
		return q.scratch.Bytes, nil
	}
	q.releaseScratch()
	block, err := q.borrowScratch(ctx, request, waveBytes)
	if errors.Is(err, scratch.ErrExhausted) {
		if limit := hostmem.CheckMapping(request.Group); limit != nil {
			return nil, fmt.Errorf("%w; %w", err, limit)
		}
		return nil, fmt.Errorf("%w; give it more with --scratch-pool, or free some device memory", err)
	}
	if err != nil {
		return nil, err
	}
	q.scratch = block
	return block.Bytes, nil
}

func (q *Queue) releaseScratch() {
	if q.scratch != nil {
		q.returnScratch(q.scratch)
		q.scratch = nil
	}
}
