// Package compile turns HIP, OpenCL C, LLVM IR and assembly into GPU code
// objects, with an installed clang or AMD's COMGR library. The compiler always
// runs in a child process. Results are cached on disk, and options for LLVM's
// back end are checked before any work. See docs/compiling.md.
package compile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wavetank/wavetank/internal/target"
)

// Config says how to compile. Its zero value is ready to use.
type Config struct {
	GPU      string   // a processor, a card or a generic target, as in "gfx942", "mi300x" or "gfx11-generic"; gfx90a if empty
	Compiler string   // as for [FindCompiler]
	Options  []string // as clang spells them; they follow -O3

	// NoMeasure refuses a back-end option for which no answer is recorded, instead of trying it.
	NoMeasure bool
	// Cache is the cache's folder, or "off". The default is $WAVETANK_CACHE,
	// or else wavetank/compile in the user's cache folder.
	Cache string
	// Warnings, if not nil, gets what the compiler says about a build that succeeds.
	Warnings io.Writer
}

// Build compiles and links sources into one bare code object. A refused option
// gives an [*OptionError], and a mistake in a source an [*Error].
func Build(ctx context.Context, c Config, sources ...Source) ([]byte, error) {
	j, err := newJob(c, sources)
	if err != nil {
		return nil, err
	}
	if err := j.admit(ctx); err != nil {
		return nil, err
	}
	return j.run(ctx, j.planModule)
}

// BuildProgram compiles a HIP program, host code included, into an executable
// that is linked to an installed HIP runtime. It needs clang.
func BuildProgram(ctx context.Context, c Config, source Source) ([]byte, error) {
	j, err := newJob(c, []Source{source})
	if err != nil {
		return nil, err
	}
	if err := j.admit(ctx); err != nil {
		return nil, err
	}
	return j.run(ctx, j.planProgram)
}

// Check returns the error with which [Build] would refuse the options, those
// that sources ask for included. Without back-end options it starts no compiler.
func Check(ctx context.Context, c Config, sources ...Source) error {
	j, err := newJob(c, sources)
	if err != nil {
		return err
	}
	return j.admit(ctx)
}

const maxSources = 1024

// A job is one build, with its input checked.
type job struct {
	config  Config
	gpu     *target.GPU
	sources []Source
	options options
	cache   cache
	askers  map[string]string // from a back-end option to the kernel that asked for it
}

func newJob(c Config, sources []Source) (j *job, err error) {
	if len(sources) > maxSources {
		return nil, fmt.Errorf("%d sources are more than the limit of %d: build several code objects", len(sources), maxSources)
	}
	j = &job{config: c, gpu: target.Default(), sources: slices.Clone(sources), cache: openCache(c.Cache)}
	if c.GPU != "" {
		if j.gpu, err = target.LookupForBuild(c.GPU); err != nil {
			return nil, err
		}
	}
	for i, s := range sources {
		if j.sources[i], err = s.resolved(); err != nil {
			return nil, err
		}
	}
	if j.options, err = parseOptions(c.Options); err != nil {
		return nil, j.named(err)
	}
	return j, j.addRequests()
}

// A plan is the work of a build, and what its result depends on besides the job.
type plan struct {
	files      []string                 // tools and libraries
	preprocess func() ([][]byte, error) // the sources with all that they include
	build      func() ([]byte, error)
}

// run takes a result from the cache, or builds it.
func (j *job) run(ctx context.Context, makePlan func(*workshop) (plan, error)) ([]byte, error) {
	if len(j.sources) == 0 {
		return nil, errors.New("there is nothing to compile: name a source")
	}
	compiler, err := j.findCompiler(ctx)
	if err != nil {
		return nil, err
	}
	w, err := openWorkshop(ctx, compiler, j.gpu, j.sources)
	if err != nil {
		return nil, err
	}
	defer w.close()
	p, err := makePlan(w)
	if err != nil {
		return nil, err
	}

	k, cacheable := j.key(w, p)
	e, found := entry{}, false
	if cacheable {
		e, found = j.cache.get(k)
	}
	if !found {
		w.log.Reset() // preprocessing said nothing that building will not
		if e.data, err = p.build(); err != nil {
			return nil, err
		}
		e.log = w.log.String()
		// A header that was edited meanwhile must not leave new code under the old key.
		if after, still := j.key(w, p); cacheable && still && after == k {
			j.cache.put(k, e)
		}
	}
	if j.config.Warnings != nil {
		fmt.Fprint(j.config.Warnings, e.log)
	}
	return e.data, nil
}
