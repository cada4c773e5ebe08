// Bench times kernels on Wavetank beside PoCL, plain C and OpenBLAS, and verifies
// their results. docs/performance.md gives the method.
//
// Runners take turns, so that their rounds pair up, and no time is reported for a wrong result.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

var (
	wavetankFlag = flag.String("wavetank", "build/bin/wavetank", "the `command` to measure")
	rootFlag     = flag.String("root", "scripts/rocm-root", "the `script` that runs a command with ROCm 7.2")
	kernelsFlag  = flag.String("kernels", "", "comma-separated `names` of the kernels and workloads to run (default all)")
	runnersFlag  = flag.String("runners", "",
		"comma-separated `names` of the engines and peers to run them on (default all)")
	threadsFlag = flag.Int("threads", 1, "host threads for each runner")
	roundsFlag  = flag.Int("rounds", 9, "turns that each runner takes at each kernel")
	periodFlag  = flag.Duration("period", 100*time.Millisecond, "how long a turn repeats its launch")
	warmUpFlag  = flag.Int("warmup", 1, "launches that a translating engine makes before its first turn")
	smallFlag   = flag.Bool("small", false, "use problems that check the results but are too small to time")
	keepFlag    = flag.Bool("keep", false, "keep the programs and their inputs, and print each command, for a profiler")
	outFlag     = flag.String("out", "build/bench", "the `folder` for results.json and speed.svg")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: choose with -kernels and -runners", flag.Arg(0))
	}
	if *threadsFlag < 1 || *roundsFlag < 1 || *warmUpFlag < 1 {
		return errors.New("-threads, -rounds and -warmup must be at least 1")
	}
	chosen, err := choose(*kernelsFlag, benchmarks(), func(b benchmark) string { return b.name })
	if err != nil {
		return fmt.Errorf("-kernels: %w", err)
	}
	chosenRunners, err := choose(*runnersFlag, runners(*threadsFlag), func(r runner) string { return r.name })
	if err != nil {
		return fmt.Errorf("-runners: %w", err)
	}

	w := &workspace{rootScript: *rootFlag, keep: *keepFlag}
	w.wavetank, err = filepath.Abs(*wavetankFlag)
	if err != nil {
		return err
	}
	w.dir, err = os.MkdirTemp("", "wavetank-bench-")
	if err != nil {
		return err
	}
	defer w.discard(w.dir)
	if err := os.CopyFS(w.dir, sources); err != nil {
		return err
	}

	r := results{Version: resultsVersion, CPU: cpuName(), Threads: *threadsFlag}
	for _, b := range chosen {
		fmt.Fprintln(os.Stderr, "bench: measuring", b.name)
		if err := b.measure(ctx, w, chosenRunners, &r); err != nil {
			return err
		}
	}
	r.Summary = r.summarise()
	return errors.Join(r.write(os.Stdout), r.save(*outFlag))
}

// A benchmark is what -kernels can name.
type benchmark struct {
	name    string
	measure func(ctx context.Context, w *workspace, runners []runner, r *results) error
}

func benchmarks() (all []benchmark) {
	for _, k := range kernels {
		all = append(all, benchmark{k.name(), k.measure})
	}
	for _, l := range workloads {
		all = append(all, benchmark{l.name, l.measure})
	}
	return all
}

func (k kernel) measure(ctx context.Context, w *workspace, runners []runner, r *results) (err error) {
	size := k.size
	if *smallFlag {
		size = k.small
	}
	if k.group == sweeping {
		r.Sweep, err = w.sweep(ctx, k, size, *roundsFlag)
		return err
	}
	c, err := w.compare(ctx, k, size, runners, schedule{*roundsFlag, *periodFlag})
	r.Comparisons = append(r.Comparisons, c)
	return err
}

// measure skips a workload that lacks its root, unless it was asked for by name.
func (l workload) measure(ctx context.Context, w *workspace, _ []runner, r *results) error {
	if err := w.checkRoot(ctx); err != nil && *kernelsFlag != "" {
		return err
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "bench: skipping %s: %v\n", l.name, err)
		return nil
	}
	trials, err := l.run(ctx, w, *smallFlag)
	r.Trials = append(r.Trials, trials...)
	return err
}

func (r results) save(dir string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		atomicfile.Write(filepath.Join(dir, "results.json"), text),
		atomicfile.Write(filepath.Join(dir, "speed.svg"), r.chart()))
}

// choose returns the items that a comma-separated list names, or all for an empty list.
func choose[T any](list string, all []T, nameOf func(T) string) ([]T, error) {
	if list == "" {
		return all, nil
	}
	var known []string
	for _, item := range all {
		known = append(known, nameOf(item))
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no %q here: choose from %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !slices.Contains(names, nameOf(item)) }), nil
}

func cpuName() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // without it, the architecture will do
	if match := regexp.MustCompile(`(?m)^model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
