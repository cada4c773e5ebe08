package compile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/optiontable"
)

// options is a list in which every way to reach LLVM's own parser has been
// rewritten as -mllvm X. The compilers differ in which of the others they
// honour, ignore or die of.
type options struct {
	driver  []string // for clang itself
	backend []string // each with one dash
}

func (o options) all() []string {
	args := slices.Clone(o.driver)
	for _, option := range o.backend {
		args = append(args, "-mllvm", option)
	}
	return args
}

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(o.driver, func(arg string) bool { return slices.Contains(names, arg) })
}

// A word is an argument for one of the tools that the driver starts.
type word struct {
	carrier string // the option that takes it there, or "" for the driver's own
	text    string
}

const (
	toFrontEnd = "-Xclang"
	toLinker   = "-Xlinker"
)

// listCarriers are the options that carry several words, between commas.
var listCarriers = map[string]string{"-Wl": toLinker, "-Wp": "-Xpreprocessor", "-Wa": "-Xassembler"}

// honouredCarriers pass -mllvm on to the GPU's compiler or linker.
var honouredCarriers = []string{"", toFrontEnd, "-Xpreprocessor", "-Xarch_device", toLinker, "-Xoffload-linker"}

func parseOptions(args []string) (o options, err error) {
	var files responseReader
	args, err = files.expand(args, 0)
	if err != nil {
		return o, err
	}
	words, err := splitWords(args, &files)
	if err != nil {
		return o, err
	}
	for i := 0; i < len(words); i++ {
		w := words[i]
		name, value, joined := strings.Cut(w.text, "=")
		if !w.introducesBackend(name) {
			if err := w.check(name); err != nil {
				return o, err
			}
			o.driver = append(o.driver, w.spelled()...)
			continue
		}
		if !joined {
			i++
			if i == len(words) || words[i].carrier != w.carrier {
				return o, malformed(strings.Join(w.spelled(), " "), "has no option after it: add one, or remove it")
			}
			value = words[i].text
		}
		if strings.HasSuffix(name, "plugin-opt") && !strings.HasPrefix(value, "-") { // the linker's own, as O2 is
			o.driver = append(o.driver, w.carrier, name+"="+value)
			continue
		}
		if err := o.addBackend(value, &files); err != nil {
			return o, err
		}
	}
	return o, nil
}

// splitWords takes the carriers off a list.
func splitWords(args []string, files *responseReader) (words []word, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		carrier, texts := "", []string{arg}
		prefix, list, _ := strings.Cut(arg, ",")
		switch {
		case len(words) > 0 && words[len(words)-1] == word{"", "-mllvm"}: // whatever it looks like, it is LLVM's
		case listCarriers[prefix] != "":
			carrier, texts = listCarriers[prefix], strings.Split(list, ",")
		case strings.HasPrefix(arg, "--for-linker="):
			carrier, texts = toLinker, []string{strings.TrimPrefix(arg, "--for-linker=")}
		case strings.HasPrefix(arg, "-X") && strings.Contains(arg, "="):
			carrier, texts[0], _ = strings.Cut(arg, "=")
		case strings.HasPrefix(arg, "-X") || arg == "--for-linker":
			i++
			if i == len(args) {
				return nil, malformed(arg, "has no option after it: add one, or remove it")
			}
			carrier, texts = strings.Replace(arg, "--for-linker", toLinker, 1), args[i:i+1]
		}
		if carrier != "" { // each tool reads response files of its own
			texts, err = files.expand(texts, 0)
			if err != nil {
				return nil, err
			}
		}
		for _, text := range texts {
			words = append(words, word{carrier, text})
		}
	}
	return words, nil
}

func (w word) spelled() []string {
	if w.carrier == "" {
		return []string{w.text}
	}
	return []string{w.carrier, w.text}
}

func (w word) introducesBackend(name string) bool {
	if w.carrier == toLinker || w.carrier == "-Xoffload-linker" {
		return slices.Contains([]string{"-mllvm", "--mllvm", "-plugin-opt", "--plugin-opt"}, name)
	}
	return name == "-mllvm" && slices.Contains(honouredCarriers, w.carrier)
}

// carriedBackend matches a carrier of a back-end option, which is left over when it was inside another carrier.
var carriedBackend = regexp.MustCompile(`^(?:-X|-W.\b|--for-linker).*[,=]--?(?:mllvm|plugin-opt)\b`)

// check refuses a word that would get past the gate, or make something other than what was asked for.
func (w word) check(name string) error {
	switch {
	case name == "-mllvm" || name == "--mllvm" || carriedBackend.MatchString(w.text):
		return malformed(strings.Join(w.spelled(), " "), "is no way to reach the GPU's back end: write -mllvm")
	case w.carrier != "":
		return nil
	case strings.HasPrefix(name, "-o") || strings.HasPrefix(name, "-x"): // whose values may be joined to them
		name = name[:2]
	}
	switch name {
	case "--config", "--config-user-dir", "--config-system-dir":
		return malformed(w.text, "would add options unseen: name the file as @FILE")
	case "-mcpu", "--offload-arch", "--cuda-gpu-arch", "-target", "--target":
		return malformed(w.text, "would change the target: choose the GPU with --gpu, or Config.GPU")
	case "-o", "--output", "-c", "-S", "-E", "-M", "-MM", "-MD", "-MMD", "-x", "-emit-llvm", "-fsyntax-only", "-###", "--":
		return malformed(w.text, "would change what is read or written: leave it out, or run clang itself")
	}
	return nil
}

func (o *options) addBackend(value string, files *responseReader) error {
	values, err := files.expand([]string{value}, 0)
	if err != nil {
		return err
	}
	for _, option := range values {
		if strings.HasPrefix(option, "--") {
			option = option[1:]
		}
		if !optiontable.IsOption(option) {
			return malformed("-mllvm "+option, "names no option: write -mllvm -NAME or -mllvm -NAME=VALUE")
		}
		if len(o.backend) == maxBackendOptions {
			return malformed(option, "is past the limit of %d back-end options", maxBackendOptions)
		}
		o.backend = append(o.backend, option)
	}
	return nil
}

// maxBackendOptions bounds the time that measuring takes.
const maxBackendOptions = 256
