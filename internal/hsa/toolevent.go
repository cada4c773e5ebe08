package hsa

import (
	"context"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/scratch"
)

// OnToolEvent sets the function that hears when a queue takes scratch memory, and when it gives that back.
func (r *Runtime) OnToolEvent(handler func(abi.ToolEvent)) { r.onToolEvent.Store(&handler) }

func (q *Queue) raise(kind abi.ToolEventKind, e abi.ToolEvent) {
	if handler := q.runtime.onToolEvent.Load(); handler != nil {
		e.Kind, e.Queue = kind, q.handle()
		(*handler)(e)
	}
}

func (q *Queue) scratchFlags(b *scratch.Block) abi.ScratchFlags {
	if q.agent.scratch.Keeps(b) {
		return 0
	}
	return abi.AMD_EVENT_SCRATCH_ALLOC_FLAG_USE_ONCE
}

// borrowScratch takes a block from the GPU's pool. If that fails, the event that ends it has no size.
func (q *Queue) borrowScratch(ctx context.Context, request scratch.Request, waveBytes uint64) (*scratch.Block, error) {
	e := abi.ToolEvent{DispatchID: q.dispatchID}
	q.raise(abi.AMD_TOOL_EVENT_SCRATCH_ALLOC_START, e)
	block, err := q.agent.scratch.Acquire(ctx, request)
	if err == nil {
		e.Flags = q.scratchFlags(block)
		e.Size = block.Size()
		e.NumSlots = min(request.Dispatch, e.Size) / waveBytes
	}
	q.raise(abi.AMD_TOOL_EVENT_SCRATCH_ALLOC_END, e)
	return block, err
}

func (q *Queue) returnScratch(b *scratch.Block) {
	e := abi.ToolEvent{Flags: q.scratchFlags(b)}
	q.raise(abi.AMD_TOOL_EVENT_SCRATCH_FREE_START, e)
	q.agent.scratch.Release(b)
	q.raise(abi.AMD_TOOL_EVENT_SCRATCH_FREE_END, e)
}
