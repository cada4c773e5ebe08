package compile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// A workspace is a temporary folder in which a compiler works on copies of some sources.
type workspace struct {
	ctx      context.Context
	compiler Compiler
	gpu      *target.GPU
	sources  []Source
	top      string
	dir      string          // deep in top, so that #include "../x" finds nothing in the temporary folder
	inputs   []string        // the sources' files
	outputs  int             // how many have been named
	log      strings.Builder // of the commands that succeeded
	ownPaths *regexp.Regexp
}

// COMGR 2.4 takes the text of LLVM IR only under the name of bitcode.
var inputExtensions = map[Language]string{HIP: ".hip", OpenCL: ".cl", LLVMIR: ".bc", Assembly: ".s"}

func openWorkspace(ctx context.Context, compiler Compiler, gpu *target.GPU, sources []Source) (*workspace, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err == nil {
		dir, err = os.MkdirTemp(dir, "wavetank-")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the temporary folder: %w; set TMPDIR to a writable folder", err)
	}
	w := &workspace{ctx: ctx, compiler: compiler, gpu: gpu, sources: sources, top: dir}
	depth := 0
	for _, s := range sources {
		depth = max(depth, strings.Count(folderOf(s), "/"))
	}
	dir += strings.Repeat("/_", depth)
	w.dir = dir
	const within = `(?:/comgr-[^/]*/\w+)?(?:/wavetank-input-(\d+)[.a-z]*)?`
	w.ownPaths = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(dir, "?")) + within)
	for i, s := range sources {
		text := s.Text
		if s.Language.preprocessed() { // so that __FILE__ and debug information name the original
			name := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.Name)
			text = fmt.Appendf(nil, "#line 1 \"%s\"\n%s", name, bytes.TrimPrefix(text, []byte(byteOrderMark)))
		}
		path, err := w.write(fmt.Sprint("wavetank-input-", i, inputExtensions[s.Language]), text)
		if err != nil {
			w.close()
			return nil, err
		}
		w.inputs = append(w.inputs, path)
	}
	return w, nil
}

func (w *workspace) close() { _ = os.RemoveAll(w.top) }

func (w *workspace) write(name string, data []byte) (path string, err error) {
	path = filepath.Join(w.dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		return "", fmt.Errorf("cannot write to the temporary folder: %w; free some space, or set TMPDIR", err)
	}
	return path, nil
}

func (w *workspace) newOutput(extension string) string {
	w.outputs++
	return filepath.Join(w.dir, fmt.Sprint("output-", w.outputs, extension))
}

// read takes the results of [workspace.do].
func (w *workspace) read(path string, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return atomicfile.Read(path, codeobj.MaxObjectSize)
}

// withOriginalNames removes the folder's name, which differs each time, from text.
func (w *workspace) withOriginalNames(text []byte) []byte {
	return w.ownPaths.ReplaceAllFunc(text, func(path []byte) []byte {
		if i, err := strconv.Atoi(string(w.ownPaths.FindSubmatch(path)[1])); err == nil && i < len(w.sources) {
			return []byte(w.sources[i].Name)
		}
		return []byte("<wavetank>")
	})
}

// LLVM warns of each module that it merges with one that leaves its data layout to the compiler.
var noLayoutWarning = regexp.MustCompile(
	`(?mi)^warning: Linking two modules of different data layouts: .* is ''(?: whereas .*)?\n+`)

// make runs a command that should write output.
func (w *workspace) make(output, program string, args []string) (string, error) {
	said, err := execute(w.ctx, w.dir, program, args...)
	if w.ctx.Err() != nil {
		return "", w.ctx.Err()
	}
	said = string(w.withOriginalNames([]byte(noLayoutWarning.ReplaceAllString(said, ""))))
	if _, missing := os.Stat(output); err == nil && missing == nil {
		w.log.WriteString(said)
		return output, nil
	}
	if err == nil {
		said += "it ended without making anything"
	} else if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !exit.Exited() || said == "" {
		said += err.Error()
	}
	return "", w.failure(said)
}

func (w *workspace) failure(diagnostics string) error {
	e := &Error{Compiler: w.compiler, Diagnostics: strings.TrimSpace(w.log.String() + diagnostics)}
	for _, s := range w.sources {
		e.Sources = append(e.Sources, s.Name)
	}
	return e
}

// execute runs a compiler, which keeps its temporary files in the given folder, and returns all that it printed.
func execute(ctx context.Context, temporary, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	// These variables would add options behind the gate, or redirect COMGR's output.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "CCC_OVERRIDE_OPTIONS=") || strings.HasPrefix(v, "AMD_COMGR_")
	})
	cmd.Env = append(cmd.Env, "AMD_COMGR_CACHE=0")
	if temporary != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	}
	var said limitedText
	cmd.Stdout, cmd.Stderr = &said, &said
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	return string(said), err
}

// limitedText keeps the beginning of what is written to it.
type limitedText []byte

func (t *limitedText) Write(p []byte) (int, error) {
	const limit = 16 << 20
	if room := limit - len(*t); room >= len(p) {
		*t = append(*t, p...)
	} else if room >= 0 {
		*t = append(append(*t, p[:room]...), "\n(the rest is left out)\n"...)
	}
	return len(p), nil
}
