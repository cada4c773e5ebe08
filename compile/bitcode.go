package compile

import "bytes"

func (s Source) isBitcode() bool { return bytes.HasPrefix(s.Text, []byte("BC\xc0\xde")) }

// preferencesInBitcode looks for the attributes anywhere in a module, since COMGR
// cannot turn one back into text. So the module's name stands for its functions'.
func preferencesInBitcode(s Source) (functions []function) {
	named := func(attribute string) int { return countInBitcode(s.Text, attribute+"\x00") }
	valued := func(attribute, value string) int { return named(attribute + "\x00" + value) }
	if named(formAttribute) > valued(formAttribute, "false")+valued(formAttribute, "0") {
		return []function{{s.Name, wantsVGPRs}}
	}
	none, atLeastNone := valued(allocAttribute, "0,0"), valued(allocAttribute, "0")
	if none > 0 {
		functions = append(functions, function{s.Name, wantsVGPRs})
	}
	if atLeastNone > 0 {
		functions = append(functions, function{s.Name, needsNone})
	}
	if named(allocAttribute) > none+atLeastNone {
		functions = append(functions, function{"a function of " + s.Name, wantsAGPRs})
	}
	return functions
}

// countInBitcode counts text in a record without an abbreviation, as attributes are stored.
// There each character is one or two chunks of six bits, at any bit offset.
func countInBitcode(module []byte, text string) (n int) {
	const chunk, more = 6, 1 << 5
	var chunks []byte
	for _, c := range []byte(text) {
		if c < more {
			chunks = append(chunks, c)
		} else {
			chunks = append(chunks, c%more|more, c/more)
		}
	}
	for shift := range 8 {
		size := (shift + chunk*len(chunks) + 7) / 8
		pattern, mask := make([]byte, size), make([]byte, size)
		for i := range chunk * len(chunks) {
			at := shift + i
			pattern[at/8] |= chunks[i/chunk] >> (i % chunk) & 1 << (at % 8)
			mask[at/8] |= 1 << (at % 8)
		}
		for rest := module; len(rest) >= size; {
			at := bytes.Index(rest[1:len(rest)-1], pattern[1:size-1])
			if at < 0 {
				break
			}
			if rest[at]&mask[0] == pattern[0] && rest[at+size-1]&mask[size-1] == pattern[size-1] {
				n++
			}
			rest = rest[at+1:]
		}
	}
	return n
}
