package hostcall

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func words(text string) (w []uint64) {
	for chunk := range slices.Chunk(append([]byte(text), make([]byte, 8-len(text)%8)...), 8) {
		w = append(w, binary.LittleEndian.Uint64(chunk))
	}
	return w
}

func TestFormatAgreesWithTheCLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices string) string {
		all := strings.Split(choices, "|")
		return all[random.IntN(len(all))]
	}
	floats := []float64{
		0, math.Copysign(0, -1), 1, 0.5, 2.5, -1e-5, 0.0001234, 123456.789, 1e6, 999999.5, 1e100,
		math.Inf(-1), math.NaN(),
	}
	integers := []uint64{0, 1, 255, 1 << 15, 1 << 31, 1<<32 - 7, 1 << 63, math.MaxUint64}
	var program strings.Builder
	program.WriteString("#include <stdio.h>\nstatic double d(unsigned long x) { return *(double *)&x; }\nint main() {\n")
	var got []string
	for range 3000 {
		verb := pick("d|i|o|u|x|X|f|F|e|E|g|G|a|A|c|s|p")
		var length, sharp, inC string
		var args []uint64
		switch verb {
		case "s":
			text := pick("|seven..|eight...|text of many bytes")
			args, inC = words(text), fmt.Sprintf("%q", text)
		case "c":
			args, inC = []uint64{'q'}, "'q'"
		case "f", "F", "e", "E", "g", "G", "a", "A":
			args = []uint64{math.Float64bits(floats[random.IntN(len(floats))])}
			inC = fmt.Sprintf("d(%#xul)", args[0])
			if !strings.ContainsAny(verb, "aAgG") {
				sharp = pick("|#")
			}
		default:
			args = []uint64{integers[random.IntN(len(integers))]}
			inC = fmt.Sprintf("%#xul", args[0])
			if verb != "p" {
				length, sharp = pick("||hh|h|l|ll|z"), pick("|#")
			}
		}
		flags, precision := pick("|-|0|-0"), pick("||.|.0|.3|.12")
		if strings.EqualFold(verb, "a") && len(strings.Trim(precision, ".0")) == 0 {
			precision = "" // C allows both 0x2p+0 and 0x1p+1 for a rounded 1.9
		}
		if verb == "p" {
			precision = ""
		} else {
			flags += pick("|+| ")
		}
		width := pick("|1|14|*")
		if width == "*" {
			args, inC = slices.Insert(args, 0, 1<<32-9), "-9, "+inC
		}
		spec := "%" + flags + sharp + width + precision + length + verb
		text := strings.ReplaceAll(spec, "%", "%%") + " [" + spec + "]\n"
		fmt.Fprintf(&program, "printf(%q, %s);\n", text, inC)
		got = append(got, string(format(slices.Concat(words(text), args))))
	}
	path := filepath.Join(t.TempDir(), "printf")
	testenv.Run(t, []byte(program.String()+"}"), "cc", "-w", "-xc", "-", "-o", path)
	for i, want := range slices.Collect(strings.Lines(string(testenv.Run(t, nil, path)))) {
		if got[i] != want {
			t.Errorf("got %q, want %q", got[i], want)
		}
	}
}

func TestFormatKeepsWhatItCannotConvert(t *testing.T) {
	got := string(format(append(words("%y %d %n %s %999999999999999999999"), 5)))
	if got != "%y 5 %n %s %999999999999999999999" {
		t.Errorf("got %q", got)
	}
}

func TestFormatCannotBalloon(t *testing.T) {
	const fields = 100_000
	message := append(words(strings.Repeat("%65536d", fields)), make([]uint64, fields)...)
	if got := format(message); len(got) > 2*maxOutput {
		t.Errorf("it gave %d bytes", len(got))
	}
}

func TestADamagedBufferIsAnError(t *testing.T) {
	for name, damage := range map[string]func(*Server){
		"no such packet":  func(s *Server) { s.control.ready.Store(3) },
		"a cycle":         func(s *Server) { s.headers[1].next, s.headers[1].lanes = 1, 0 },
		"unknown service": func(s *Server) { s.headers[1].service = 99 },
		"unknown message": func(s *Server) { s.payloads[1][0][0] = 5 << idAt },
		"empty message":   func(s *Server) { s.payloads[1][0][0] = begins | ends },
	} {
		s := NewServer(make([]byte, BufferSize(3)), 3, 0, Services{})
		s.control.ready.Store(1)
		s.headers[1] = header{lanes: 1, service: printService}
		damage(s)
		if s.Serve() == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
