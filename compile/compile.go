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

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Config says how to compile. Its zero value is ready to use.
type Config struct {
	// GPU is a processor, a card or a generic target, as in "gfx942", "mi300x" or "gfx11-generic"; gfx90a if empty.
	GPU      string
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
	return j.run(ctx, j.modulePipeline)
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
	return j.run(ctx, j.programPipeline)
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
		return nil, fmt.Errorf("%d sources are more than the limit of %d: build several code objects",
			len(sources), maxSources)
	}
	j = &job{config: c, gpu: target.Default(), sources: slices.Clone(sources), cache: openCache(c.Cache)}
	if c.GPU != "" {
		j.gpu, err = target.LookupForBuild(c.GPU)
		if err != nil {
			return nil, err
		}
	}
	for i, s := range sources {
		j.sources[i], err = s.resolved()
		if err != nil {
			return nil, err
		}
	}
	j.options, err = parseOptions(c.Options)
	if err != nil {
		return nil, j.named(err)
	}
	return j, j.addRequests()
}

// A pipeline holds the stages of a build. Its first three fields find out which
// files and commands the result depends on, for the cache's key. The others do the work.
type pipeline struct {
	files      []string                 // libraries that no dry run names
	dryRuns    [][]string               // arguments for which clang's driver lists the build's commands
	preprocess func() ([][]byte, error) // the sources with all that they include

	build  func() (data []byte, complete bool, err error) // what is cached, if the key is complete for it
	finish func(built []byte) ([]byte, error)             // what is done each time
	whole  func() ([]byte, error)                         // both, for a job that has no key
}

// run takes a result from the cache, or builds it.
func (j *job) run(ctx context.Context, newPipeline func(*workspace) (pipeline, error)) ([]byte, error) {
	if len(j.sources) == 0 {
		return nil, errors.New("there is nothing to compile: name a source")
	}
	compiler, err := j.findCompiler(ctx)
	if err != nil {
		return nil, err
	}
	w, err := openWorkspace(ctx, compiler, j.gpu, j.sources)
	if err != nil {
		return nil, err
	}
	defer w.close()
	p, err := newPipeline(w)
	if err != nil {
		return nil, err
	}

	data, err := j.runCached(w, p)
	if err == nil && j.config.Warnings != nil {
		fmt.Fprint(j.config.Warnings, w.log.String())
	}
	return data, err
}

// runCached runs a pipeline, but takes what it can from the cache. It leaves the warnings in the workspace's log.
func (j *job) runCached(w *workspace, p pipeline) ([]byte, error) {
	k, _, cacheable := j.key(w, p)
	w.log.Reset() // preprocessing said nothing that building will not
	if !cacheable {
		return p.whole()
	}
	e, found := j.cache.get(k)
	if !found {
		data, complete, err := p.build()
		if err != nil {
			return nil, err
		}
		e = entry{data, w.log.String()}
		if complete && j.dependsOnlyOn(k, w, p) {
			j.cache.put(k, e)
		}
	}
	w.log.Reset()
	w.log.WriteString(e.log)
	return p.finish(e.data)
}

// dependsOnlyOn reports whether what has just been built may be stored under a key.
// A header that was edited meanwhile must not leave new code under the old one.
func (j *job) dependsOnlyOn(k key, w *workspace, p pipeline) bool {
	after, deps, cacheable := j.key(w, p)
	for _, source := range j.sources {
		deps.texts = append(deps.texts, source.Text)
	}
	return cacheable && after == k && !slices.ContainsFunc(deps.texts, assemblerMayInclude)
}
