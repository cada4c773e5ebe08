package outcome

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

const allowNoKernels = "For a test that needs no kernel, give --allow-no-kernels or set WAVETANK_ALLOW_NO_KERNELS=1"

// explainNoKernel returns nil if a check or a profile has seen a kernel of the program's, and else the likely causes.
func explainNoKernel(records []record.Record, s settings.Settings) error {
	var launched, checked uint64
	for _, r := range records {
		launched += r.Launched
		checked += r.Checked
	}
	onlyLeaks := s.Check == finding.SetOf(finding.Leak) // which need no kernel
	switch {
	case len(records) == 0:
		return errors.New(`no kernel ran, since no process used the GPU. The likely causes:
  - the command is not the GPU program, or selects none of its tests
  - a test runner, sudo or a container clears the environment, and must keep LD_PRELOAD and WAVETANK_*
  - the program skips its GPU tests, or has fallen back to the CPU`)
	case checked > 0, s.Check == 0 && slices.ContainsFunc(records, wasProfiled):
		return nil
	case onlyLeaks && slices.ContainsFunc(records, func(r record.Record) bool { return r.Checks != 0 }):
		return nil
	case launched == 0:
		return fmt.Errorf(`no kernel ran, apart from any of HIP's own, though %s opened the GPU. The likely causes:
  - the program selects none of its tests, or ends before it launches a kernel
  - its launches fail, and it does not call hipGetLastError
  - HIP_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES hides the GPU`, records[0].Label())
	case s.Kernel != "":
		return fmt.Errorf("nothing was checked, since no kernel that ran matches %q: "+
			"'wavetank disasm --list PROGRAM' shows their names", s.Kernel)
	}
	return errors.New("no kernel ran under this command's settings: " +
		"a test runner or another wavetank command has changed the variables WAVETANK_*")
}

func wasProfiled(r record.Record) bool { return r.Launched > 0 && len(r.Profile.Kernels) > 0 }
