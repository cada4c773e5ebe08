package hostcall

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxField  = 1 << 16  // limits a width or a precision
	maxOutput = 64 << 20 // for the fields of one call
)

// arguments are what follows a format: a word for each number, and each string in whole words.
type arguments []uint64

func (a *arguments) word() (x uint64, ok bool) {
	if len(*a) == 0 {
		return 0, false
	}
	x = (*a)[0]
	*a = (*a)[1:]
	return x, true
}

func (a *arguments) text() (string, bool) {
	var text []byte
	for len(*a) > 0 {
		x, _ := a.word()
		part, _, ended := bytes.Cut(binary.LittleEndian.AppendUint64(nil, x), []byte{0})
		text = append(text, part...)
		if ended {
			return string(text), true
		}
	}
	return "", false
}

var conversionPattern = regexp.MustCompile(`%([-+ #0]*)` + // flags
	`(\*|[0-9]*)(\.\*|\.[0-9]*)?` + // width and precision
	`(hh|h|ll|l|j|z|t|L)?([diouxXfFeEgGaAcsp%])`) // length and verb

// format does what C's printf does, with a message that starts with the format.
// A conversion that C lacks, that has no argument, or that comes after maxOutput bytes, stays as it is written.
func format(message arguments) []byte {
	text, _ := message.text()
	room := maxOutput
	return []byte(conversionPattern.ReplaceAllStringFunc(text, func(written string) string {
		if room <= 0 {
			return written
		}
		m := conversionPattern.FindStringSubmatch(written)
		c := conversion{flags: m[1], length: m[4], verb: m[5][0], precision: -1}
		c.width = message.field(m[2])
		if c.width < 0 {
			c.width = -c.width
			c.flags += "-"
		}
		if m[3] != "" {
			c.precision = message.field(m[3][1:])
		}
		converted, ok := c.convert(&message)
		room -= len(converted)
		if ok {
			return converted
		}
		return written
	}))
}

func (a *arguments) field(written string) int {
	n, _ := strconv.Atoi(written) // 0 if it is empty, and the greatest if it is too long
	if written == "*" {
		x, _ := a.word()
		n = int(int32(x))
	}
	return max(min(n, maxField), -maxField)
}

type conversion struct {
	flags, length    string
	width, precision int // a precision is negative if there is none
	verb             byte
}

func (c conversion) has(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

func (c conversion) convert(args *arguments) (string, bool) {
	switch c.verb {
	case '%':
		return "%", true
	case 's':
		text, ok := args.text()
		if c.precision >= 0 {
			text = text[:min(len(text), c.precision)]
		}
		return c.pad("", text, false), ok
	}
	x, ok := args.word()
	switch c.verb {
	case 'c':
		return c.pad("", string([]byte{byte(x)}), false), ok
	case 'p':
		if x == 0 {
			return c.pad("", "(nil)", false), ok
		}
		return c.pad("0x", strconv.FormatUint(x, 16), true), ok
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return c.integer(x), ok
	}
	return c.float(math.Float64frombits(x)), ok
}

func (c conversion) integer(x uint64) string {
	unused := map[string]int{"hh": 56, "h": 48, "": 32}[c.length]
	x = x << unused >> unused
	prefix, base := "", 10
	switch c.verb {
	case 'd', 'i':
		signed := int64(x<<unused) >> unused
		prefix = c.sign(signed < 0)
		if signed < 0 {
			x = uint64(-signed)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if c.has('#') && x != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(x, base)
	if x == 0 && c.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return c.inCase(c.pad(prefix, digits, c.precision < 0))
}

func (c conversion) float(x float64) string {
	sign, verb := c.sign(math.Signbit(x)), c.verb|0x20
	x = math.Abs(x)
	switch {
	case math.IsNaN(x):
		return c.inCase(c.pad(sign, "nan", false))
	case math.IsInf(x, 0):
		return c.inCase(c.pad(sign, "inf", false))
	case verb == 'a':
		// Go writes two digits of exponent, and C as few as it can.
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'x', max(c.precision, -1), 64), "p")
		n, _ := strconv.Atoi(exponent)
		return c.inCase(c.pad(sign+"0x", fmt.Sprintf("%sp%+d", mantissa[2:], n), true))
	case c.precision < 0:
		c.precision = 6
	case c.precision == 0 && verb == 'g':
		c.precision = 1
	}
	layout := "%.*"
	if c.has('#') {
		layout = "%#.*"
	}
	return c.inCase(c.pad(sign, fmt.Sprintf(layout+string(verb), c.precision, x), true))
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

func (c conversion) inCase(text string) string {
	if c.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (c conversion) pad(prefix, body string, zerosAllowed bool) string {
	room := max(c.width-len(prefix)-len(body), 0)
	switch {
	case c.has('-'):
		return prefix + body + strings.Repeat(" ", room)
	case c.has('0') && zerosAllowed:
		return prefix + strings.Repeat("0", room) + body
	}
	return strings.Repeat(" ", room) + prefix + body
}
