package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Compiler is an installed clang or COMGR library.
type Compiler struct {
	Path    string
	Version string // exact, as in "Debian clang version 22.1.8 (1~deb12u1)" or "COMGR 2.8 with LLVM 19.1.7"
	LLVM    int    // the major version

	child  string // for COMGR, the wavetank command that loads it
	linker string // for clang, its lld if it has one
}

func (c Compiler) String() string { return fmt.Sprintf("%s (%s)", c.Path, c.Version) }

func (c Compiler) isCOMGR() bool { return c.child != "" }

func (c Compiler) identity() string {
	return strings.Join([]string{c.Version, stamp(c.Path), stamp(c.linker)}, "\n")
}

// queryLimit is far longer than a compiler needs to tell its version, or to compile an empty kernel.
const queryLimit = time.Minute

// FindCompiler identifies pin, which is a clang's name or path, or the path of a
// COMGR library. The default is $WAVETANK_COMPILER, or else the first that works
// of ROCm's clang, the newest clang on PATH, and COMGR. COMGR needs the wavetank
// command on PATH.
func FindCompiler(ctx context.Context, pin string) (Compiler, error) {
	return findCompiler(ctx, pin, func(Compiler) bool { return true })
}

// findCompiler returns the job's compiler. Unless one is pinned, it prefers a
// clang with device libraries, if a source may need them.
func (j *job) findCompiler(ctx context.Context) (Compiler, error) {
	needsLibraries := !j.options.has(noLibraries...) && slices.ContainsFunc(j.sources, func(s Source) bool {
		return s.Language.preprocessed() || s.Language == LLVMIR && callsLibraries(s.Text)
	})
	return findCompiler(ctx, j.config.Compiler, func(c Compiler) bool {
		return !needsLibraries || !c.isCOMGR() && findToolchain(c, j.gpu, j.options).libraries != ""
	})
}

func findCompiler(ctx context.Context, pin string, preferred func(Compiler) bool) (Compiler, error) {
	pin = cmp.Or(pin, os.Getenv("WAVETANK_COMPILER"))
	if pin != "" {
		return identify(ctx, pin)
	}
	var fallback Compiler
	var passedOver []error
	for _, path := range installedCompilers() {
		c, err := identify(ctx, path)
		if err == nil {
			err = c.checkLinker()
		}
		switch {
		case ctx.Err() != nil:
			return Compiler{}, ctx.Err()
		case err != nil:
			passedOver = append(passedOver, errors.New(firstLines(err.Error())))
		case preferred(c):
			return c, nil
		default:
			fallback = cmp.Or(fallback, c)
		}
	}
	if fallback.Path != "" {
		return fallback, nil
	}
	return Compiler{}, errors.Join(append([]error{
		fmt.Errorf("%w: install clang and lld (on Debian, clang-22 and lld-22), or set WAVETANK_COMPILER", ErrNoCompiler),
	}, passedOver...)...)
}

func (c Compiler) checkLinker() error {
	if c.isCOMGR() || c.linker != "" {
		return nil
	}
	return fmt.Errorf("%v has no ld.lld to link with: install it (on Debian, lld-%d)", c, c.LLVM)
}

var numberedClang = regexp.MustCompile(`^clang-(\d+)$`)

// installedCompilers lists candidates, the best first.
func installedCompilers() (paths []string) {
	for _, root := range rocmRoots() {
		paths = append(paths, filesIn(filepath.Join(root, "llvm", "bin"), "clang")...)
	}
	var onPath []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			onPath = slices.Concat(onPath, filesIn(dir, "clang"), filesIn(dir, "clang-[0-9][0-9]"))
		}
	}
	slices.SortStableFunc(onPath, func(a, b string) int { return majorInName(b) - majorInName(a) })
	paths = append(paths, onPath...)
	for _, dir := range libraryFolders() {
		paths = append(paths, filesIn(dir, "libamd_comgr.so.[23]")...)
	}
	return paths
}

// majorInName reads a clang's version from its name or that of the file it links to, or returns 0.
func majorInName(path string) int {
	resolved, _ := filepath.EvalSymlinks(path)
	for _, name := range []string{path, resolved} {
		if match := numberedClang.FindStringSubmatch(filepath.Base(name)); match != nil {
			major, _ := strconv.Atoi(match[1])
			return major
		}
	}
	return 0
}

var identified sync.Map // from a file's stamp to its Compiler

var sharedLibrary = regexp.MustCompile(`\.so(\.\d+)*$`)

func identify(ctx context.Context, name string) (c Compiler, err error) {
	path := name
	read := identifyCOMGR
	if sharedLibrary.MatchString(name) {
		_, err = os.Stat(name)
	} else {
		path, err = exec.LookPath(name)
		read = identifyClang
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return c, fmt.Errorf("%w at %q: %w; name a clang, or the path of a libamd_comgr.so", ErrNoCompiler, name, err)
	}
	version := stamp(path)
	if known, ok := identified.Load(version); ok {
		return known.(Compiler), nil
	}
	limited, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	c, err = read(limited, path)
	if err != nil {
		return Compiler{}, cmp.Or(ctx.Err(), err)
	}
	identified.Store(version, c)
	return c, nil
}

var clangVersion = regexp.MustCompile(`(?m)^.*\bclang version ([1-9]\d{0,2})\.\d+.*$`)

func identifyClang(ctx context.Context, path string) (Compiler, error) {
	said, err := execute(ctx, "", path, "--version")
	match := clangVersion.FindStringSubmatch(said)
	if err != nil || match == nil || strings.HasPrefix(match[0], "Apple") { // whose numbers are not LLVM's
		return Compiler{}, unreadable(path, said, err)
	}
	c := Compiler{Path: path, Version: strings.TrimSpace(match[0])}
	c.LLVM, _ = strconv.Atoi(match[1])
	said, err = execute(ctx, "", path, "--target="+triple, "-print-prog-name=ld.lld")
	if err == nil {
		c.linker, _ = exec.LookPath(strings.TrimSpace(said))
	}
	return c, ctx.Err()
}

var (
	comgrVersion = regexp.MustCompile(`(?m)^COMGR \d+\.\d+$`)
	llvmVersion  = regexp.MustCompile(`(?m)^version ([1-9]\d{0,2}) (\d+) (\d+)$`)
	// COMGR 2.4 tells its LLVM's version in no other way.
	versionMacros = Source{
		Name: "version", Language: OpenCL,
		Text: []byte("version __clang_major__ __clang_minor__ __clang_patchlevel__\n"),
	}
)

func identifyCOMGR(ctx context.Context, path string) (Compiler, error) {
	child, err := wavetankCommand()
	if err != nil {
		return Compiler{}, fmt.Errorf("%w: only the wavetank command loads %s: put it on PATH, or use clang",
			ErrNoCompiler, path)
	}
	c := Compiler{Path: path, child: child}
	said, err := execute(ctx, "", child, c.childArgs("version")...)
	c.Version = comgrVersion.FindString(said)
	if err != nil || c.Version == "" {
		return Compiler{}, unreadable(path, said, err)
	}
	w, err := openWorkspace(ctx, c, target.GFX90A, []Source{versionMacros})
	if err != nil {
		return Compiler{}, err
	}
	defer w.close()
	text, err := w.read(w.do(step{preprocess, OpenCL, w.inputs, []string{"-nogpulib"}}))
	match := llvmVersion.FindStringSubmatch(string(text))
	if match == nil {
		return Compiler{}, unreadable(path, "", err)
	}
	c.Version += " with LLVM " + strings.Join(match[1:], ".")
	c.LLVM, _ = strconv.Atoi(match[1])
	return c, nil
}

func unreadable(path, said string, err error) error {
	if said == "" && err != nil {
		said = err.Error()
	}
	return &VersionError{path, cmp.Or(firstLines(said), "it printed none")}
}

func wavetankCommand() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && info.Path == "github.com/wavetank/wavetank/cmd/wavetank" {
		return os.Executable()
	}
	return exec.LookPath("wavetank")
}
