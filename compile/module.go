package compile

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
)

// A moduleBuild makes a code object. Sources other than assembly are merged as
// bitcode, since code that calls into another object cannot know how many
// registers and how much stack it needs.
type moduleBuild struct {
	*workspace
	toolchain toolchain
	options   options
	fronts    []step   // for each source, if it is preprocessed
	linkIn    []string // the device libraries, if LLVM IR calls them
	version   string   // of code object, for which linkIn was chosen

	selfContained bool // the linker has read no library, script or object of the user's
}

func (j *job) modulePipeline(w *workspace) (p pipeline, err error) {
	if err := w.compiler.checkLinker(); err != nil {
		return p, err
	}
	b := &moduleBuild{
		workspace: w, toolchain: findToolchain(w.compiler, j.gpu, j.options),
		options: j.options, fronts: make([]step, len(j.sources)),
	}
	for i, s := range j.sources {
		switch {
		case s.Language.preprocessed():
			b.fronts[i], err = b.front(i)
		case s.Language == LLVMIR && callsLibraries(s.Text) && !j.options.has(noLibraries...):
			err = b.chooseLibraries(versionOfIR(s, b.toolchain.objectVersion))
		}
		if err != nil {
			return p, fmt.Errorf("cannot compile %s: %w", s.Name, err)
		}
	}
	p = pipeline{
		dryRuns: b.dryRuns(), preprocess: b.preprocess, whole: b.build,
		finish: func(built []byte) ([]byte, error) { return built, nil },
		build: func() ([]byte, bool, error) {
			data, err := b.build()
			return data, b.selfContained, err
		},
	}
	if b.linkIn != nil || w.compiler.isCOMGR() {
		p.files = b.toolchain.files()
	}
	return p, nil
}

// dryRuns has one for each front, and one for all that follows them.
func (b *moduleBuild) dryRuns() (runs [][]string) {
	if b.compiler.isCOMGR() {
		return nil
	}
	for _, front := range b.fronts {
		if front.action != "" {
			runs = append(runs, b.clangArgs(front, b.newOutput("")))
		}
	}
	rest := step{link, LLVMIR, []string{"-x", "ir", os.DevNull, "-x", "assembler", os.DevNull}, b.with()}
	return append(runs, b.clangArgs(rest, b.newOutput("")))
}

func callsLibraries(ir []byte) bool {
	return bytes.Contains(ir, []byte("__ocml_")) || bytes.Contains(ir, []byte("__ockl_"))
}

func (b *moduleBuild) chooseLibraries(version string) (err error) {
	b.version = version
	b.linkIn, err = b.toolchain.chooseLibraries(version)
	return err
}

var irObjectVersion = regexp.MustCompile(`"amd(?:hsa|gpu)_code_object_version",\s*i32 (\d)00`)

// versionOfIR guesses the version of code object that a module will become. That of bitcode shows only in the result.
func versionOfIR(s Source, otherwise string) string {
	if match := irObjectVersion.FindSubmatch(s.Text); match != nil {
		return string(match[1])
	}
	return otherwise
}

// with puts the user's options after a step's own, so that theirs win.
func (b *moduleBuild) with(own ...string) []string {
	return slices.Concat(b.toolchain.commonOptions(), own, b.options.all())
}

// front returns the step that turns a source into bitcode.
func (b *moduleBuild) front(i int) (step, error) {
	s := b.sources[i]
	own, err := b.toolchain.frontOptions(b.workspace, s)
	if s.Language == HIP {
		own = append(own, fmt.Sprint("-cuid=", i))
		if len(b.sources) > 1 {
			own = append(own, "-fgpu-rdc")
		}
	}
	a := translate
	if b.toolchain.usesCOMGRsLibraries(s.Language) {
		a = translateWhole
	}
	return step{a, s.Language, b.inputs[i : i+1], b.with(own...)}, err
}

func (b *moduleBuild) preprocess() (texts [][]byte, err error) {
	for _, front := range b.fronts {
		if front.action == "" {
			continue
		}
		front.action = preprocess
		front.options = append(slices.Clone(front.options), "-nogpulib")
		text, err := b.read(b.do(front))
		if err != nil {
			return nil, err
		}
		texts = append(texts, b.withOriginalNames(text))
	}
	return texts, nil
}

func (b *moduleBuild) build() ([]byte, error) {
	var modules, objects []string
	for i, s := range b.sources {
		file := b.inputs[i]
		var err error
		if s.Language == Assembly {
			file, err = b.do(step{assemble, Assembly, []string{file}, b.with("-I" + folderOf(s))})
			objects = append(objects, file)
		} else {
			if s.Language.preprocessed() {
				file, err = b.do(b.fronts[i])
			}
			modules = append(modules, file)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(modules) > 0 {
		object, err := b.generate(modules)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	dependencyFile := b.newOutput(".d")
	own := []string{quiet, "-Wl,--no-undefined", toLinker, "--dependency-file=" + dependencyFile}
	data, err := b.read(b.do(step{link, 0, objects, append(own, b.options.driver...)}))
	if err != nil {
		return nil, err
	}
	b.selfContained = linkedOnly(len(objects), dependencyFile)
	switch object, err := codeobj.Parse(data); {
	case err != nil:
		return nil, b.failure(fmt.Sprintf("it made no code object that can be loaded: %v", err))
	case !object.Target.Suits(b.gpu):
		return nil, b.failure(fmt.Sprintf("it made code for %s, which does not run on %s", object.Target, b.gpu.ID()))
	case b.linkIn != nil && b.version != strconv.Itoa(object.Version): // they would misread the hidden arguments
		if err := b.chooseLibraries(strconv.Itoa(object.Version)); err != nil {
			return nil, err
		}
		b.log.Reset()
		return b.build()
	}
	return data, nil
}

func (b *moduleBuild) generate(modules []string) (object string, err error) {
	module := modules[0]
	own := []string{"-Wno-override-module"}
	if b.compiler.LLVM >= llvmWithIRLinking {
		own = append(own, linkOptions(b.linkIn)...)
	} else {
		modules = slices.Concat(modules, b.linkIn)
	}
	if len(modules) > 1 {
		module, err = b.do(step{merge, LLVMIR, modules, nil})
		if err != nil {
			return "", err
		}
	}
	if len(b.sources) == 1 && b.sources[0].Language == HIP && !b.compiler.isCOMGR() {
		own = append(own, "-Xclang", "-disable-llvm-passes") // optimizing twice would not give hipcc's code
	}
	return b.do(step{generate, LLVMIR, []string{module}, b.with(own...)})
}
