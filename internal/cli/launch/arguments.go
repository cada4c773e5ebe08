package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// argument is one --arg, on the device.
type argument struct {
	wavetank.Arg
	number npy.Type // of a value or of a buffer's elements; zero for raw bytes

	buffer *wavetank.Buffer[byte] // nil unless it is one
	shape  npy.Shape
	isOut  bool

	readFrom, saveTo string // files, if any
}

func makeArguments(d *wavetank.Device, k *wavetank.Kernel, texts []string) ([]argument, error) {
	parameters := k.Parameters()
	if len(parameters) > 0 && len(parameters) != len(texts) {
		return nil, k.Check(wavetank.Cover(1, 1), make([]wavetank.Arg, len(texts))...) // which says what it takes
	}
	arguments := make([]argument, len(texts))
	for i, text := range texts {
		var p wavetank.Parameter
		if len(parameters) > 0 {
			p = parameters[i]
		}
		wanted, _ := npy.TypeNamed(p.Type)
		a, err := makeArgument(d, text, wanted)
		if err == nil {
			err = a.checkType(p, wanted)
		}
		arguments[i] = a
		if err != nil {
			freeArguments(arguments)
			return nil, fmt.Errorf("argument %d, %q: %w", i+1, text, err)
		}
	}
	return arguments, nil
}

// checkType fails if an argument and its parameter both have a known type of number, and those differ.
func (a argument) checkType(p wavetank.Parameter, wanted npy.Type) error {
	isBuffer := a.buffer != nil
	if p.IsPointer != isBuffer || a.number.Size == 0 || wanted.Size == 0 || a.number == wanted {
		return nil
	}
	err := fmt.Errorf("it has the type %v, and the kernel takes %v", a.number, wanted)
	if isBuffer && !a.isOut {
		return fmt.Errorf("%w: write in:%v:FILE to convert it", err, wanted)
	}
	return err
}

// freeArguments keeps their buffers from counting as leaks.
func freeArguments(arguments []argument) {
	for _, a := range arguments {
		if a.buffer != nil {
			a.buffer.Free()
		}
	}
}

func makeArgument(d *wavetank.Device, text string, wanted npy.Type) (argument, error) {
	kind, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	switch strings.ToLower(kind) {
	case "null":
		return argument{Arg: wavetank.Pointer(0)}, nil
	case "local":
		size, err := settings.ParseSize(rest)
		return argument{Arg: wavetank.Local(min(size, settings.GiB))}, err
	case "bytes":
		data, err := readInput(rest)
		if err == nil {
			err = npy.CheckRaw(rest, data)
		}
		return argument{Arg: wavetank.Bytes(data), readFrom: rest}, err
	case "in":
		return makeInput(d, rest, wanted)
	case "out":
		return makeOutput(d, rest)
	}
	return makeNumber(text, wanted)
}

func makeNumber(text string, wanted npy.Type) (a argument, err error) {
	name, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	t, typed := npy.TypeNamed(name)
	if !typed {
		t = wanted
		rest = strings.TrimSpace(text)
	}
	n, err := npy.ParseNumber(strings.NewReplacer("true", "1", "false", "0").Replace(strings.TrimSpace(rest)))
	switch {
	case err != nil && !typed:
		return a, errors.New("it is no number, " +
			"and starts with neither a type nor in:, out:, bytes: or local: before a value")
	case err != nil:
		return a, err
	case t.Size == 0:
		return a, fmt.Errorf("the kernel does not tell its type: write it like i32:%s or f32:%[1]s", rest)
	}
	data, err := t.Append(nil, n)
	return argument{Arg: wavetank.Bytes(data), number: t}, err
}

func makeInput(d *wavetank.Device, text string, wanted npy.Type) (a argument, err error) {
	name, path, _ := strings.Cut(text, ":")
	t, typed := npy.TypeNamed(name)
	if !typed {
		path = text
	}
	array, err := readArray(path, cmp.Or(t, wanted))
	if err == nil && typed {
		array, err = array.As(t)
	}
	if err != nil {
		return a, err
	}
	if !typed && wanted.Size == 0 && array.Type != npy.U8 {
		doubt := fmt.Errorf("%s holds %v, and the kernel does not tell what it takes: "+
			"say which you mean, as in in:%[2]v:%[1]s", path, array.Type)
		if array.Type.IsNumPysDefault() { // so nobody may have chosen it
			return a, doubt
		}
		message.Error(fmt.Errorf("warning: %w", doubt))
	}
	a = argument{number: array.Type, shape: array.Shape, readFrom: path}
	a.buffer, err = wavetank.Upload(d, array.Data)
	a.Arg = a.buffer
	return a, err
}

// outShape keeps 0x10 from being read as no elements.
var outShape = regexp.MustCompile(`^\s*(0\s*$|[1-9])`)

func makeOutput(d *wavetank.Device, text string) (a argument, err error) {
	fields := append(strings.SplitN(text, ":", 3), "", "")
	t, typed := npy.TypeNamed(fields[0])
	if !typed || !outShape.MatchString(fields[1]) {
		return a, fmt.Errorf("write out:TYPE:SHAPE or out:TYPE:SHAPE:FILE, with a type from %s", npy.TypeNames())
	}
	a = argument{number: t, isOut: true, saveTo: fields[2]}
	a.shape, err = npy.ParseShape(fields[1])
	if err != nil {
		return a, err
	}
	size, err := a.shape.Bytes(t)
	if err != nil {
		return a, err
	}
	a.buffer, err = wavetank.Alloc[byte](d, size)
	a.Arg = a.buffer
	return a, err
}

// readArray takes text and raw elements to be of a type, which is zero if it is not known.
func readArray(path string, t npy.Type) (npy.Array, error) {
	data, err := readInput(path)
	if err != nil {
		return npy.Array{}, err
	}
	return npy.Load(path, data, t, inputLimit())
}

// inputLimit leaves room in memory for an input's copies.
func inputLimit() int { return int(min(hostmem.NewLedger(hostmem.ForGo).Room()/4, npy.MaxBytes)) }

func readInput(path string) ([]byte, error) {
	limit := int64(inputLimit())
	if info, err := os.Stat(path); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("%s has %d bytes, which is more than a quarter of the memory at hand", path, info.Size())
	}
	return atomicfile.Read(path, limit)
}
