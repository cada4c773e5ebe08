package compile

import "slices"

const triple = "amdgcn-amd-amdhsa"

// An action is something that both kinds of compiler can do. Its text is its name for `wavetank comgr`.
type action string

const (
	preprocess     action = "preprocess"
	translate      action = "compile"          // source to bitcode
	translateWhole action = "compile-with-lib" // likewise, with COMGR's own device libraries
	merge          action = "merge"            // bitcode to bitcode
	generate       action = "generate"         // bitcode to an object
	assemble       action = "assemble"
	link           action = "link"
)

type step struct {
	action   action
	language Language // of the inputs; zero for objects
	inputs   []string
	options  []string
}

var outputExtensions = map[action]string{
	preprocess: ".i", translate: ".bc", translateWhole: ".bc", merge: ".bc", generate: ".o", assemble: ".o", link: ".co",
}

// do takes a step in a child process, and returns the file that it made.
func (w *workspace) do(s step) (string, error) {
	if w.compiler.isCOMGR() {
		return w.doWithCOMGR(s)
	}
	if s.action == merge {
		return w.mergeWithClang(s)
	}
	output := w.newOutput(outputExtensions[s.action])
	return w.make(output, w.compiler.Path, w.clangArgs(s, output))
}

func (w *workspace) clangArgs(s step, output string) []string {
	args := []string{"--target=" + triple, "-mcpu=" + w.gpu.Name}
	switch s.language {
	case HIP:
		args = []string{"--offload-arch=" + w.gpu.Name, "--cuda-device-only", "--no-gpu-bundle-output"}
	case LLVMIR:
		args = append(args, "-nogpulib")
	}
	switch s.action {
	case preprocess:
		args = append(args, "-E")
	case translate:
		args = append(args, "-c", "-emit-llvm")
	case generate, assemble:
		args = append(args, "-c")
	}
	return slices.Concat(args, s.inputs, []string{"-o", output}, s.options)
}

// mergeWithClang links modules into an empty one, since llvm-link is seldom installed with clang.
func (w *workspace) mergeWithClang(s step) (string, error) {
	untouched := []string{"-Xclang", "-disable-llvm-passes", "-Wno-override-module"}
	output := w.newOutput(".bc")
	args := append([]string{"--target=" + triple, "-mcpu=" + w.gpu.Name, "-nogpulib", "-c", "-emit-llvm",
		"-Xclang", "-mcode-object-version=none", "-x", "c", "/dev/null", "-o", output}, untouched...)
	for _, input := range s.inputs {
		if slices.Contains(w.inputs, input) { // it may be text, or lack a data layout
			var err error
			input, err = w.do(step{translate, LLVMIR, []string{input}, untouched})
			if err != nil {
				return "", err
			}
		}
		args = append(args, "-Xclang", "-mlink-bitcode-file", "-Xclang", input)
	}
	return w.make(output, w.compiler.Path, args)
}

func (c Compiler) childArgs(a action) []string {
	return []string{"comgr", "--protocol=1", "--library=" + c.Path, "--action=" + string(a)}
}

var comgrLanguages = map[Language]string{HIP: "hip", OpenCL: "cl"}

func (w *workspace) doWithCOMGR(s step) (string, error) {
	output := w.newOutput(outputExtensions[s.action])
	args := append(w.compiler.childArgs(s.action),
		"--isa="+triple+"--"+w.gpu.Name, "--language="+comgrLanguages[s.language], "--output="+output)
	for _, input := range s.inputs {
		args = append(args, "--input="+input)
	}
	return w.make(output, w.compiler.child, slices.Concat(args, []string{"--"}, s.options))
}
