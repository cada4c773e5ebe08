package program

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/run/hsalib"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// environment returns the program's variables. Of two with one name, the later counts.
func environment(s settings.Settings, preload, records string) []string {
	env := append(os.Environ(),
		"LD_PRELOAD="+hsalib.Preloading(os.Getenv("LD_PRELOAD"), preload),
		// AddressSanitizer wants to be first so that its malloc is used, and our library has none.
		"ASAN_OPTIONS=verify_asan_link_order=0:"+os.Getenv("ASAN_OPTIONS"),
		record.DirVariable+"="+records)
	if os.Getenv("NCCL_SOCKET_IFNAME") == "" { // RCCL would listen on the host's network
		env = append(env, "NCCL_SOCKET_IFNAME=lo")
	}
	if s.GPU != nil && s.GPU.XNACK == target.XNACKOn { // some libraries read this, and do not ask the device
		env = append(env, settings.XNACKVariable+"=1")
	}
	s.Stats, s.Report = "", "" // this run writes the reports; a run inside it must not
	for _, o := range settings.Options() {
		// Even an empty value matters if it overrides one, as --engine auto may.
		if value := o.Get(&s); value != os.Getenv(o.Variable()) {
			env = append(env, o.Variable()+"="+value)
		}
	}
	return env
}

// prepareTools writes into dir the files that other tools read: the kernel driver's, and Valgrind's suppressions.
// It returns the variables that lead there.
func prepareTools(dir string, s settings.Settings) ([]string, error) {
	suppressions := filepath.Join(dir, "valgrind.supp")
	machine, err := s.WithDefaults().System(runtime.GOMAXPROCS(0)).Publish(dir, s.Memory != 0)
	if err == nil {
		err = os.WriteFile(suppressions, []byte(valgrindSuppressions()), 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the temporary folder: %w; free some space, or set TMPDIR", err)
	}
	valgrind := "--fair-sched=yes "         // or a thread that spins can starve the one that it waits for
	if !strings.ContainsAny(dir, " \t\n") { // Valgrind has no quoting
		valgrind += "--memcheck:suppressions=" + suppressions + " "
	}
	return []string{
		topology.FilesVariable + "=" + machine.Folder,
		"VALGRIND_OPTS=" + valgrind + os.Getenv("VALGRIND_OPTS"),
	}, nil
}
