package compile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// recipe changes whenever this package would build the same job otherwise.
const recipe = "build 2"

// A key names an entry of the cache.
type key [sha256.Size]byte

func keyOf(parts ...string) key {
	digest := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(digest, "%d:%s", len(part), part)
	}
	return key(digest.Sum(nil))
}

// stamp tells the versions of a tool or library apart, without reading it.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// The assembler reads files of which the preprocessor knows nothing.
var assemblerInclude = regexp.MustCompile(`\.(?i:include|incbin)(?:\s|\\t)*\\?(?:"|22)`)

// key digests all that the result depends on. Where that cannot be told, the result is not cached.
func (j *job) key(w *workshop, p plan) (k key, cacheable bool) {
	if j.cache.dir == "" {
		return k, false
	}
	texts, err := p.preprocess()
	if err != nil {
		return k, false // building will say why
	}
	args := j.options.all()
	parts := []string{recipe, w.compiler.identity(), j.gpu.Name, fmt.Sprintf("%q", args)}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-g") }) {
		folder, _ := os.Getwd() // debug information records it
		parts = append(parts, folder)
	}
	for _, s := range j.sources {
		parts = append(parts, s.Name, s.Language.String())
		texts = append(texts, s.Text)
	}
	for _, text := range texts {
		if assemblerInclude.Match(text) {
			return k, false
		}
		parts = append(parts, string(text))
	}
	for _, path := range slices.Concat(p.files, filesNamedIn(args)) {
		parts = append(parts, stamp(path))
	}
	return keyOf(parts...), true
}

// filesNamedIn lists the files that options may make the compiler read: objects,
// bitcode, linker scripts, and the libraries in the folders of -L.
func filesNamedIn(args []string) (files []string) {
	var words []string
	for _, arg := range args {
		words = append(words, arg)
		words = append(words, strings.FieldsFunc(arg, func(r rune) bool { return r == ',' || r == '=' })...)
	}
	for i, word := range words {
		folder, searched := strings.CutPrefix(word, "-L")
		if searched && folder == "" && i+1 < len(words) {
			folder = words[i+1]
		}
		paths := []string{word}
		if searched {
			paths = filesIn(folder, "lib*")
		} else if i > 0 && strings.HasSuffix(words[i-1], "-device-lib-path") {
			paths = filesIn(word, "*.bc")
		}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				path, _ = filepath.Abs(path)
				files = append(files, path)
			}
		}
	}
	return files
}
