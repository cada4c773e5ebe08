package testenv

import (
	"runtime/metrics"
	"testing"
)

// frugalBytes is far more than honest work on a fuzzer's input allocates, and far less than a trusted length can.
const frugalBytes = 1 << 30

// Frugally fails the test if f allocates much. Nothing else may be running.
func Frugally(tb testing.TB, f func()) {
	tb.Helper()
	if used := Allocated(f); used > frugalBytes {
		tb.Fatalf("%d MiB were allocated", used>>20)
	}
}

// Allocated returns about how many bytes f allocates. Nothing else may be running.
func Allocated(f func()) uint64 {
	before := allocated()
	f()
	return allocated() - before
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
