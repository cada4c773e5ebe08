package compile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/host/diskcache"
)

// keyVersion changes whenever this package would build or key the same job otherwise.
const keyVersion = "build 3"

// A key names an entry of the cache.
type key = diskcache.Key

func keyOf(parts ...string) key { return diskcache.KeyOf(parts...) }

// stamp tells the versions of a tool apart, without reading it.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// digestOf returns that of a regular file, or "" if a path names none that can be read.
func digestOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // it is only read
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return ""
	}
	return string(digest.Sum(nil))
}

// dependencies are what the tools say that a build will read. Since they search anew each time,
// these show a new file that hides an old one, and all that variables and configuration files do.
type dependencies struct {
	texts    [][]byte  // the sources, with all that they include
	commands []command // that clang's driver would run
}

func (w *workspace) scanDependencies(p pipeline) (deps dependencies, err error) {
	listed := make([][]command, len(p.dryRuns))
	errs := make([]error, len(p.dryRuns))
	var drivers sync.WaitGroup
	for i, args := range p.dryRuns {
		drivers.Go(func() { listed[i], errs[i] = w.listCommands(args) })
	}
	deps.texts, err = p.preprocess()
	drivers.Wait()
	deps.commands = slices.Concat(listed...)
	return deps, errors.Join(err, errors.Join(errs...))
}

var (
	// With these a tool searches for files, and does not say which it finds.
	searchingOptions = []string{"-fmodules", "-fprebuilt-module-path", "-Xoffload-linker"}
	// With these, or a user's -g, the result records the working folder.
	recordingOptions = []string{"-debug-info-kind", "-fcoverage-mapping", "-coverage-"}
)

func anyStarts(words []string, prefixes ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	})
}

// key digests all that the result of a pipeline's build depends on.
// Where that cannot be told, the result is not cached.
func (j *job) key(w *workspace, p pipeline) (k key, deps dependencies, cacheable bool) {
	if j.cache.Dir == "" {
		return k, deps, false
	}
	deps, err := w.scanDependencies(p)
	if err != nil {
		return k, deps, false // building will say why
	}
	args := j.options.all()
	parts := []string{
		keyVersion, w.compiler.identity(), j.gpu.Name, fmt.Sprintf("%q", args), fmt.Sprintf("%q", deps.commands),
	}
	var words []string
	if w.compiler.isCOMGR() { // which lists no commands
		words = args
	}
	for _, c := range deps.commands {
		parts = append(parts, stamp(c.tool))
		words = slices.Concat(words, c.args)
	}
	if anyStarts(slices.Concat(args, words), searchingOptions...) {
		return k, deps, false
	}
	if anyStarts(args, "-g") || anyStarts(words, recordingOptions...) {
		folder, _ := os.Getwd()
		parts = append(parts, folder)
	}
	for _, source := range j.sources {
		parts = append(parts, source.Name, source.Language.String(), string(source.Text))
	}
	files := slices.Concat(p.files, possiblePaths(words))
	for _, text := range deps.texts {
		parts = append(parts, string(text))
		files = append(files, headersOf(text)...)
	}
	slices.Sort(files)
	for _, path := range slices.Compact(files) {
		if digest := digestOf(path); digest != "" {
			parts = append(parts, path, digest)
		}
	}
	return keyOf(parts...), deps, true
}

// possiblePaths returns some words, and each value that is joined to an option among them.
func possiblePaths(words []string) []string {
	paths := slices.Clone(words)
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		paths = append(paths, value)
		paths = append(paths, strings.FieldsFunc(word, func(r rune) bool { return r == ',' || r == '=' })...)
	}
	return paths
}

// headersOf lists the files that preprocessed text came from. It lacks their columns, and so is not all that matters.
func headersOf(text []byte) []string {
	headers := map[string]bool{}
	for line := range bytes.Lines(text) {
		start, end := bytes.IndexByte(line, '"'), bytes.LastIndexByte(line, '"')
		if !bytes.HasPrefix(line, []byte("# ")) || start == end {
			continue
		}
		if path, err := strconv.Unquote(string(line[start : end+1])); err == nil {
			headers[path] = true
		}
	}
	return slices.Collect(maps.Keys(headers))
}
