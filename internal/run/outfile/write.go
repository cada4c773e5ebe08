package outfile

import (
	"sync"
	"time"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// Write replaces a file with what format makes for a file of that name. It does nothing without a name.
func Write(name string, format func(name string) ([]byte, error)) error {
	if name == "" {
		return nil
	}
	data, err := format(name)
	if err != nil {
		return err
	}
	return atomicfile.Write(name, data)
}

// Periodically calls save each second, or less often if it is slow. Once stop has returned, it does not run.
func Periodically(save func()) (stop func()) {
	const period, spacing = time.Second, 20
	done := make(chan struct{})
	var saver sync.WaitGroup
	saver.Go(func() {
		for pause := period; ; {
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			save()
			pause = max(period, spacing*time.Since(began))
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		saver.Wait()
	})
}
