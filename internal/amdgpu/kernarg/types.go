package kernarg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/format/npy"
)

// Parameter is one that the caller gives.
type Parameter struct {
	codeobj.Arg
	// Number is the type of a value, or of what a pointer points to, if that is known to be a number.
	Number npy.Type
}

// Parameters lists them. It reports false if the kernel has no metadata that does.
func Parameters(k *codeobj.Kernel) (parameters []Parameter, known bool) {
	for _, a := range k.Metadata().Args {
		if !strings.HasPrefix(a.Kind, "hidden_") {
			parameters = append(parameters, Parameter{a, numberOf(a.Type)})
		}
	}
	// HIP's metadata has no types, but a mangled name does.
	if types := typesIn(codeobj.Demangle(k.Name)); len(types) == len(parameters) {
		for i, t := range types {
			parameters[i].Number = numberOf(t)
		}
	}
	return parameters, len(k.Metadata().Args) > 0 || k.Metadata().Symbol != "" && k.KernargSize() == 0
}

// typesIn returns those of the parameters that end a demangled name.
func typesIn(name string) (types []string) {
	depth, end := 0, len(name)-1
	for i := end; strings.HasSuffix(name, ")") && i >= 0; i-- {
		switch c := name[i]; {
		case c == ')' || c == '>':
			depth++
		case depth == 1 && (c == ',' || c == '('):
			types = slices.Insert(types, 0, name[i+1:end])
			if c == '(' {
				return types
			}
			end = i
		case c == '(' || c == '<':
			depth--
		}
	}
	return nil
}

var numbers = map[string]string{
	"char": "i8", "signed char": "i8", "short": "i16", "int": "i32", "long": "i64", "long long": "i64",
	"uchar": "u8", "ushort": "u16", "uint": "u32", "ulong": "u64",
	"unsigned char": "u8", "unsigned short": "u16", "unsigned int": "u32",
	"unsigned long": "u64", "unsigned long long": "u64",
	"half": "f16", "_Float16": "f16", "__half": "f16", "float": "f32", "double": "f64",
	"__bf16": "bf16", "std::bfloat16_t": "bf16", "hip_bfloat16": "bf16", "__hip_bfloat16": "bf16", "bool": "u8",
}

// vectorOf matches the spellings of OpenCL, of HIP and of clang's own vectors.
var vectorOf = regexp.MustCompile(`^([a-z]+)(?:2|3|4|8|16)$|^HIP_vector_type<(.*), \w+>$|^(.*) (?:__)?vector[[(]\d+.$`)

func numberOf(cType string) npy.Type {
	words := strings.Fields(strings.Replace(cType, "*", " ", 1))
	words = slices.DeleteFunc(words, func(w string) bool { return w == "const" || w == "volatile" })
	name := strings.Join(words, " ")
	if strings.Contains(cType, "*") {
		name = vectorOf.ReplaceAllString(name, "$1$2$3")
	}
	t, _ := npy.TypeNamed(numbers[name])
	return t
}

// suits reports whether numbers of one type may stand for another's. Signs do
// not matter, bytes stand for anything, and Go has only the bits of a 16-bit float.
func suits(given, wanted npy.Type) bool {
	switch {
	case given.Size == 0, wanted.Size == 0, given == npy.U8, given == wanted:
		return true
	case given.Size != wanted.Size, given.Kind == npy.Float:
		return false
	}
	return wanted.Kind != npy.Float || wanted.Size == 2
}
