package compile

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// vgprForm keeps the results of matrix instructions out of the accumulation registers.
const vgprForm = "-amdgpu-mfma-vgpr-form"

// A preference is what a function's attributes say about accumulation registers.
type preference int

const (
	indifferent preference = iota
	needsNone              // a least allocation of 0, which LLVM also infers
	wantsVGPRs
	wantsAGPRs
)

type function struct {
	name       string
	preference preference
}

// addRequests adds the options that kernels ask for. An option holds for a
// whole build, so it is refused where it would change another kernel.
func (j *job) addRequests() error {
	first := map[preference]string{}
	for _, s := range j.sources {
		for _, f := range s.preferences() {
			first[f.preference] = cmp.Or(first[f.preference], f.name)
		}
	}
	asker := first[wantsVGPRs]
	if first[wantsAGPRs] == "" {
		asker = cmp.Or(asker, first[needsNone])
	}
	if asker == "" {
		return nil
	}
	j.askers = map[string]string{vgprForm: asker}
	for _, option := range j.options.backend {
		name, value, _ := strings.Cut(option, "=")
		if name == vgprForm && (value == "0" || strings.EqualFold(value, "false")) {
			return &OptionError{Reason: Malformed, Option: option, Kernel: asker,
				Detail: "turns off the VGPR form that it asks for: leave the option out"}
		}
	}
	switch {
	case slices.Contains(j.options.backend, vgprForm):
	case first[wantsAGPRs] != "":
		return &OptionError{Reason: Malformed, Option: vgprForm, Kernel: asker,
			Detail: "would also change " + first[wantsAGPRs] + ", which asks for AGPRs: build the two apart"}
	default:
		j.options.backend = append(j.options.backend, vgprForm)
	}
	return nil
}

// named completes a refusal with the kernel that it concerns.
func (j *job) named(err error) error {
	if e, ok := errors.AsType[*OptionError](err); ok {
		var names []string
		for _, s := range j.sources {
			names = append(names, s.kernelNames()...)
		}
		e.Kernel = cmp.Or(j.askers[e.Option], abridged(names))
	}
	return err
}

var kernelPatterns = map[Language]*regexp.Regexp{
	HIP:      regexp.MustCompile(`__global__[^;{]*?\bvoid\s+(?:__\w+__\s*\([^)]*\)+\s*)*(\w+)\s*\(`),
	OpenCL:   regexp.MustCompile(`\b(?:__)?kernel\b[^;{]*?\bvoid\s+(\w+)\s*\(`),
	LLVMIR:   regexp.MustCompile(`(?m)^\s*define\b.*\bamdgpu_kernel\b[^@]*@"?([^"(]+)`),
	Assembly: regexp.MustCompile(`(?m)^\s*\.amdhsa_kernel\s+(\S+)`),
}

// kernelNames serves messages only, so it may miss those that macros make.
func (s Source) kernelNames() (names []string) {
	for _, match := range kernelPatterns[s.Language].FindAllSubmatch(s.Text, -1) {
		names = append(names, string(match[1]))
	}
	if len(names) == 0 {
		return []string{s.Name}
	}
	return names
}

func (s Source) preferences() []function {
	switch {
	case s.VGPRForm:
		return []function{{abridged(s.kernelNames()), wantsVGPRs}}
	case s.Language != LLVMIR:
		return nil
	case s.isBitcode():
		return preferencesInBitcode(s)
	case !bytes.Contains(s.Text, []byte(formAttribute)) && !bytes.Contains(s.Text, []byte(allocAttribute)):
		return nil
	default:
		return preferencesInIR(string(s.Text))
	}
}

const (
	formAttribute  = "amdgpu-mfma-vgpr-form"
	allocAttribute = "amdgpu-agpr-alloc"
)

var (
	irStringOrComment = regexp.MustCompile(`"[^"]*"|;.*`)
	irGroup           = regexp.MustCompile(`\battributes\s+(#\d+)\s*=\s*\{((?:"[^"]*"|[^"}])*)\}`)
	irDefinition      = regexp.MustCompile(`(?m)^\s*define\b[^@]*@("[^"]*"|[^\s(]+)`)
	irGroupUse        = regexp.MustCompile(`#\d+`)
	irForm            = regexp.MustCompile(`"` + formAttribute + `"(?:\s*=\s*"([^"]*)")?`)
	irAlloc           = regexp.MustCompile(`"` + allocAttribute + `"\s*=\s*"([^"]*)"`)
)

func preferencesInIR(text string) (functions []function) {
	text = irStringOrComment.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == ';' {
			return ""
		}
		return token
	})
	groups := map[string]string{}
	for _, match := range irGroup.FindAllStringSubmatch(text, -1) {
		groups[match[1]] = match[2]
	}
	for _, match := range irDefinition.FindAllStringSubmatchIndex(text, -1) {
		header := irGroupUse.ReplaceAllStringFunc(headerOf(text[match[1]:]), func(use string) string { return groups[use] })
		functions = append(functions, function{strings.Trim(text[match[2]:match[3]], `"`), preferenceOf(header)})
	}
	return functions
}

// headerOf returns a definition's parameters and attributes, given what follows its name.
func headerOf(text string) string {
	depth, quoted := 0, false
	for i, c := range text {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '{' && depth == 0, c == '@':
			return text[:i]
		}
	}
	return text
}

func preferenceOf(attributes string) preference {
	if form := irForm.FindStringSubmatch(attributes); form != nil && form[1] != "false" && form[1] != "0" {
		return wantsVGPRs
	}
	alloc := irAlloc.FindStringSubmatch(attributes)
	if alloc == nil {
		return indifferent
	}
	switch budget := strings.ReplaceAll(alloc[1], " ", ""); budget {
	case "0,0":
		return wantsVGPRs
	case "0":
		return needsNone
	default:
		return wantsAGPRs
	}
}
