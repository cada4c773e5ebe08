package stats_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/stats"
)

func TestSumsByKernel(t *testing.T) {
	var c stats.Collector
	var observer gpu.Observer = &c
	work := gpu.Counts{Dispatches: 1, WaveInstructions: 10, NativeWaveInstructions: 9, RunTime: 5, TranslationTime: 2}
	var queues sync.WaitGroup
	for _, name := range []string{"plain", "_Z5saxpyPf", "plain", "plain"} {
		queues.Go(func() { observer.Dispatched(&codeobj.Kernel{Name: name}, work) })
	}
	queues.Wait()
	thrice := gpu.Counts{Dispatches: 3, WaveInstructions: 30, NativeWaveInstructions: 27, RunTime: 15, TranslationTime: 6}
	want := []stats.Kernel{
		{Name: "saxpy(float*)", Counts: work},
		{Name: "plain", Counts: thrice},
	}
	if got := c.Kernels(); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
