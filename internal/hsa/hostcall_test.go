package hsa

import (
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestHIP5KeepsItsDoorbell(t *testing.T) {
	f := start(t)
	create := func(variable *abi.Handle) abi.Handle {
		f.want(f.CreateSignalForHIP5(1, variable), abi.STATUS_SUCCESS)
		return *variable
	}
	var variable abi.Handle
	first := create(&variable)
	testenv.Must(f.Signal(first)).Add(4)
	if again := create(&variable); again != first || testenv.Must(f.Signal(again)).Load() != 5 {
		t.Error("the doorbell was replaced or reset")
	}

	f.want(f.DestroySignal(first), abi.STATUS_SUCCESS)
	second := create(&variable)
	if second == first {
		t.Error("a destroyed signal was kept")
	}
	variable = 0
	third := create(&variable)
	if third == second || third == 0 {
		t.Error("a variable that was cleared got no new signal")
	}
	if other := third; create(&other) == third {
		t.Error("another variable got no signal of its own")
	}
}
