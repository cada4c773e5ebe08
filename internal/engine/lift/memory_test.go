package lift

import (
	"cmp"
	enc "encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
)

// accessText addresses the first byte of the rig's memory, LDS or scratch.
// Each of in and out is a register, a range or empty.
func accessText(mnemonic, out, in string) string {
	family, _, _ := strings.Cut(mnemonic, "_")
	operands := map[string][]string{
		"global":  {out, "v[8:9]", in, "off"},
		"flat":    {out, "v[8:9]", in},
		"scratch": {out, "v10", in, "off"},
		"ds":      {out, "v10", in},
		"buffer":  {cmp.Or(in, out), "off", "s[20:23]", "s24"},
		"s":       {cmp.Or(in, out), "s[20:21]", "0"},
	}[family]
	text := mnemonic + " " + strings.Join(slices.DeleteFunc(operands, func(o string) bool { return o == "" }), ", ")
	if strings.HasPrefix(mnemonic, "s_buffer") {
		text = strings.Replace(text, "s[20:21]", "s[20:23]", 1)
	}
	if out != "" && in != "" && family != "ds" {
		text += " glc"
	}
	return text
}

// dataText names the registers from 0 on, in the file that a mnemonic uses.
func dataText(mnemonic string, bytes int) string {
	file := "v"
	if strings.HasPrefix(mnemonic, "s_") {
		file = "s"
	}
	return fmt.Sprintf("%s[0:%d]", file, (bytes-1)/4)
}

// access runs one lane's access to memory that starts as given. It returns the
// memory and the data registers afterwards.
func (r *rig) access(t *testing.T, p program, mnemonic string, memory, registers []byte) (_, _ []byte) {
	r.SetPair(wave.Exec, 1)
	r.setLane(8, 0, uint64(r.memory.Addr))
	r.SetPair(20, uint64(r.memory.Addr))
	r.SetPair(22, 0x30020000<<32|memorySize)
	byteAt := func(i int) *byte {
		switch {
		case strings.HasPrefix(mnemonic, "ds_"):
			return &r.LDS[i]
		case strings.HasPrefix(mnemonic, "scratch_"):
			return &r.Scratch[i/4*4*lanes+i%4]
		}
		return &r.memory.Bytes[i]
	}
	registerAt := func(i int) *uint32 {
		if strings.HasPrefix(mnemonic, "s_") {
			return &r.Scalar[i/4]
		}
		return &r.Vector[i/4][0]
	}
	for i, b := range memory {
		*byteAt(i) = b
	}
	for i := 0; i < len(registers); i += 4 {
		*registerAt(i) = enc.LittleEndian.Uint32(registers[i:])
	}
	r.complete(t, p)
	memory, registers = slices.Clone(memory), slices.Clone(registers)
	for i := range memory {
		memory[i] = *byteAt(i)
	}
	for i := 0; i < len(registers); i += 4 {
		enc.LittleEndian.PutUint32(registers[i:], *registerAt(i))
	}
	return memory, registers
}

// matching returns the submatches of each real mnemonic that fits a pattern.
func matching(pattern string) (all [][]string) {
	re := regexp.MustCompile(pattern)
	for _, mnemonic := range slices.Sorted(maps.Keys(realMnemonics())) {
		if m := re.FindStringSubmatch(mnemonic); m != nil {
			all = append(all, m)
		}
	}
	return all
}

// The tables give each name its size and extension. Here they are read from the name.
func TestLoadsAndStoresDoAsTheyAreNamed(t *testing.T) {
	sizes := map[string]int{
		"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16, "dwordx8": 32, "dwordx16": 64,
		"8": 1, "16": 2, "32": 4, "64": 8, "96": 12, "128": 16, "256": 32, "512": 64,
	}
	all := matching(`^(?:global|flat|scratch|buffer|ds|s|s_buffer)_(load|read|store|write)_` +
		`([usib]??)(byte|short|dword\w*|\d+)(_d16|_d16_hi)?$`)
	var texts []string
	for _, m := range all {
		if data := dataText(m[0], sizes[m[3]]); m[1] == "load" || m[1] == "read" {
			texts = append(texts, accessText(m[0], data, ""))
		} else {
			texts = append(texts, accessText(m[0], "", data))
		}
	}
	r := newRig(t)
	for i, programs := range assemble(t, texts...) {
		m, size := all[i], sizes[all[i][3]]
		memory, registers := make([]byte, size+4), make([]byte, (size+7)/4*4)
		for j := range memory {
			memory[j] = byte(0x80 + j)
		}
		for j := range registers {
			registers[j] = byte(1 + j)
		}
		for _, p := range onePerGeneration(programs) {
			memory, registers := slices.Clone(memory), slices.Clone(registers)
			gotMemory, gotRegisters := r.access(t, p, m[0], memory, registers)

			part := map[string][]byte{"": registers[:len(registers)-4], "_d16": registers[:2], "_d16_hi": registers[2:4]}[m[4]]
			if m[1] == "load" || m[1] == "read" {
				clear(part)
				if p.gpu.Has(target.SRAMECC) {
					clear(registers[:4])
				}
				loaded := copy(part, memory[:size])
				for j := loaded; j < len(part) && (m[2] == "s" || m[2] == "i"); j++ {
					part[j] = 0xff
				}
			} else {
				copy(memory[:size], part)
			}
			if !slices.Equal(gotMemory, memory) || !slices.Equal(gotRegisters, registers) {
				t.Errorf("%s on %v: memory %x and registers %x, want %x and %x",
					texts[i], p.gpu, gotMemory, gotRegisters, memory, registers)
			}
		}
	}
}

// onBits restates an operation on T as one on its bits.
func onBits[T number](f func(old, x T) T) atomicOracle {
	return atomicOracle{bitsIn[T]() / 8, draw[T], func(old, x, got uint64) bool {
		return canonical(fromBits[T](got)) == canonical(f(fromBits[T](old), fromBits[T](x)))
	}}
}

type atomicOracle struct {
	size  int
	draw  func(*rand.Rand) uint64
	agree func(old, x, got uint64) bool
}

func integerAtomics[U uint32 | uint64, S int32 | int64](oracles map[string]atomicOracle, x2, bits string) {
	for names, o := range map[[2]string]atomicOracle{
		{"swap", "wrxchg_b"}: onBits(func(_, x U) U { return x }),
		{"add", "add_u"}:     onBits(sum[U]),
		{"sub", "sub_u"}:     onBits(difference[U]),
		{"", "rsub_u"}:       onBits(swapped(difference[U])),
		{"umin", "min_u"}:    onBits(least[U]),
		{"smin", "min_i"}:    onBits(least[S]),
		{"umax", "max_u"}:    onBits(most[U]),
		{"smax", "max_i"}:    onBits(most[S]),
		{"and", "and_b"}:     onBits(func(old, x U) U { return old & x }),
		{"or", "or_b"}:       onBits(func(old, x U) U { return old | x }),
		{"xor", "xor_b"}:     onBits(func(old, x U) U { return old ^ x }),
		{"inc", "inc_u"}:     onBits(func(old, x U) U { return (old + 1) * one[U](old < x) }),
		{"dec", "dec_u"}: onBits(func(old, x U) U {
			if old == 0 || old > x {
				return x
			}
			return old - 1
		}),
	} {
		oracles[names[0]+x2], oracles[names[1]+bits] = o, o
	}
}

func floatAtomics[T float32 | float64](oracles map[string]atomicOracle, suffix string) {
	sum := onBits(func(old, x T) T { return old + x })
	sum.draw = func(rng *rand.Rand) uint64 { // the worked examples have the denormals, in which processors differ
		for {
			if x := draw[T](rng); fromBits[T](x) == 0 || !(math.Abs(float64(fromBits[T](x))) < 0x1p-100) {
				return x
			}
		}
	}
	oracles["add"+suffix] = sum
	oracles["min"+suffix] = onBits(func(old, x T) T { return T(minNum(float64(old), float64(x))) })
	oracles["max"+suffix] = onBits(func(old, x T) T { return T(maxNum(float64(old), float64(x))) })
	oracles["min_num"+suffix], oracles["max_num"+suffix] = oracles["min"+suffix], oracles["max"+suffix]
}

// assembleReturning is like assemble, but spells glc as each processor does.
func assembleReturning(t *testing.T, texts ...string) [][]program {
	t.Helper()
	programs := make([][]program, len(texts))
	for _, spelling := range []string{"glc", "sc0", "th:TH_ATOMIC_RETURN"} {
		respelled := strings.Split(strings.ReplaceAll(strings.Join(texts, "\n"), "glc", spelling), "\n")
		for i, more := range assembleFor(t, wideSets, respelled...) {
			programs[i] = append(programs[i], more...)
		}
	}
	if i := slices.IndexFunc(programs, func(p []program) bool { return p == nil }); i >= 0 {
		t.Fatalf("LLVM refuses %q", texts[i])
	}
	return programs
}

func TestAtomicsDoAsTheyAreNamed(t *testing.T) {
	oracles := map[string]atomicOracle{}
	integerAtomics[uint32, int32](oracles, "", "32")
	integerAtomics[uint64, int64](oracles, "_x2", "64")
	floatAtomics[float32](oracles, "_f32")
	floatAtomics[float64](oracles, "_f64")
	oracles["csub_u32"] = onBits(func(old, x uint32) uint32 { return uint32(max(int64(old)-int64(x), 0)) })
	oracles["cond_sub_u32"] = onBits(func(old, x uint32) uint32 { return old - x*one[uint32](old >= x) })
	oracles["sub_clamp_u32"] = oracles["csub_u32"]
	oracles["swap_b32"], oracles["swap_b64"] = oracles["swap"], oracles["swap_x2"]
	oracles["storexchg_b32"], oracles["storexchg_b64"] = oracles["swap"], oracles["swap_x2"]
	oracleOf := func(m []string) atomicOracle { return oracles[strings.Replace(m[1], "_rtn", "", 1)] }
	returns := func(mnemonic string) bool {
		return !strings.HasPrefix(mnemonic, "ds_") || strings.Contains(mnemonic, "_rtn")
	}

	all := slices.DeleteFunc(matching(`^(?:\w+_atomic|ds)_(\w+)$`), func(m []string) bool {
		return oracleOf(m).size == 0 || strings.HasPrefix(m[0], "image_")
	})
	var texts []string
	for _, m := range all {
		if data := dataText(m[0], oracleOf(m).size); !returns(m[0]) {
			texts = append(texts, accessText(m[0], "", data))
		} else {
			texts = append(texts, accessText(m[0], data, data))
		}
	}
	r, rng := newRig(t), rand.New(rand.NewPCG(7, 8))
	for i, programs := range assembleReturning(t, texts...) {
		mnemonic, o := all[i][0], oracleOf(all[i])
		bytes := func(x uint64) []byte { return enc.LittleEndian.AppendUint64(nil, x)[:o.size] }
		for trial := range 100 {
			old, x := o.draw(rng), o.draw(rng)
			memory, registers := r.access(t, programs[trial%len(programs)], mnemonic, bytes(old), bytes(x))
			if got := enc.LittleEndian.Uint64(append(memory, 0, 0, 0, 0)); !o.agree(old, x, got) {
				t.Fatalf("%s: %#x and %#x left %#x", texts[i], old, x, got)
			}
			if returns(mnemonic) && !slices.Equal(registers, bytes(old)) {
				t.Fatalf("%s: returned %x, want %x", texts[i], registers, bytes(old))
			}
		}
	}
}

// Each lane names a row, or a part of one, and gets a column.
func TestTransposingReads(t *testing.T) {
	r, rng := newRig(t), rand.New(rand.NewPCG(15, 16))
	for _, m := range matching(`^ds_read_b(\d+)_tr_b(\d+)$`) {
		bits, width := numberIn(m[1], 0), numberIn(m[2], 0)
		for i := range r.LDS {
			r.LDS[i] = byte(rng.Uint32())
		}
		for lane := range lanes {
			r.Vector[8][lane] = 16 * rng.Uint32N(memorySize/16)
		}
		text := fmt.Sprintf("%s %s, v8; ds_read_b%d %s, v8", m[0], registers("v", 0, bits), bits, registers("v", 4, bits))
		r.complete(t, assemble(t, text)[0][0])

		rows := bits / width
		lanesInRow := 16 / rows
		for e := range lanes * rows {
			lane, row := e/rows, e%rows
			column := lane % 16
			want := r.item(4, lane-column+row*lanesInRow+column/rows, width, column%rows)
			if got := r.item(0, lane, width, row); got != want {
				t.Fatalf("%s: element %d of lane %d is %#x, want %#x", m[0], row, lane, got, want)
			}
		}
	}
}

// ordering lists what an instruction tells the engines and observers about memory order.
func ordering(in *ir.Instruction) string {
	var parts []string
	for _, n := range in.Nodes {
		switch n.Op {
		case ir.OpAccess:
			a := in.Accesses[n.Imm]
			scope := []string{"wave", "workgroup", "device", "system"}[a.Scope]
			parts = append(parts, scope+strings.Repeat(" streaming", int(one[int64](a.NonTemporal)))+counters(a.Counters))
		case ir.OpWait:
			parts = append(parts, fmt.Sprint("wait", counters(ir.Counters(n.Imm)), " ", in.Nodes[n.Args[0]].Imm))
		case ir.OpFence:
			names := map[ir.Fence]string{
				ir.Acquire: "acquire", ir.Release: "release", ir.Acquire | ir.Release: "both", ir.Acquire | ir.Nearby: "nearby",
			}
			parts = append(parts, names[ir.Fence(n.Imm)])
		}
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func counters(c ir.Counters) (names string) {
	for i, name := range []string{" vm", " lds", " exp", " store", " scalar"} {
		names += strings.Repeat(name, int(c>>i&1))
	}
	return names
}

// The expectations are those of the memory model in LLVM's AMDGPU guide.
func TestOrdering(t *testing.T) {
	want := map[string]string{
		"global_load_dword v0, v[0:1], off":            "wave vm",
		"global_load_dword v0, v[0:1], off glc slc":    "device streaming vm",
		"global_load_dword v0, v[0:1], off sc0":        "workgroup vm",
		"global_load_dword v0, v[0:1], off sc1 nt":     "device streaming vm",
		"flat_store_dword v[0:1], v0 sc0 sc1":          "system vm lds",
		"[instinct] global_atomic_add v[0:1], v0, off": "device vm",
		"global_atomic_add v0, v[0:1], v0, off sc0":    "device vm",
		"global_atomic_add v[0:1], v0, off sc1":        "system vm",
		"ds_read_b32 v0, v0":                           "workgroup lds",
		"s_load_dword s0, s[0:1], 0":                   "wave scalar",
		"s_load_dword s0, s[0:1], 0 glc":               "device scalar",
		"s_waitcnt 0":                                  "wait vm 0, wait exp 0, wait lds scalar 0",
		"s_waitcnt vmcnt(37)":                          "wait vm 37",
		"s_waitcnt lgkmcnt(3)":                         "wait lds scalar 3",
		"buffer_wbinvl1_vol":                           "acquire",
		"buffer_inv sc0 sc1":                           "acquire",
		"buffer_wbl2 sc1":                              "release",
		"s_dcache_inv":                                 "acquire",
		"s_dcache_wb":                                  "release",

		"[radeon] global_atomic_add v[0:1], v0, off":       "device store",
		"flat_store_b32 v[0:1], v0":                        "wave lds store",
		"global_load_b32 v0, v[0:1], off scope:SCOPE_SE":   "workgroup vm",
		"global_load_b32 v0, v[0:1], off th:TH_LOAD_NT":    "wave streaming vm",
		"global_store_b32 v[0:1], v0, off scope:SCOPE_SYS": "system store",
		"s_load_b32 s0, s[0:1], 0 scope:SCOPE_DEV":         "device scalar",
		"s_waitcnt_vscnt null, 2":                          "wait store 2",
		"s_waitcnt_lgkmcnt null, 40":                       "wait lds scalar 40",
		"s_wait_kmcnt 0":                                   "wait scalar 0",
		"s_wait_loadcnt_dscnt 0x102":                       "wait vm 1, wait lds 2",
		"s_wait_storecnt_dscnt 0x33f":                      "wait store 3",
		"buffer_gl0_inv":                                   "nearby",
		"buffer_gl1_inv":                                   "acquire",
		"global_inv scope:SCOPE_SE":                        "nearby",
		"global_inv scope:SCOPE_DEV":                       "acquire",
		"global_wbinv scope:SCOPE_SYS":                     "both",
	}
	examples, texts := slices.Sorted(maps.Keys(want)), []string{}
	for _, example := range examples {
		texts = append(texts, onlyOn.FindStringSubmatch(example)[2])
	}
	for i, programs := range assemble(t, texts...) {
		example, want, m := examples[i], want[examples[i]], onlyOn.FindStringSubmatch(examples[i])
		for _, p := range programs {
			in, err := NewSource(p.gpu, 0, p.code).Fetch(0, defaultMode)
			testenv.Check(t, err)
			if got := ordering(in); got != want && admits(m[1], p.gpu) {
				t.Errorf("%s on %s: %q, want %q", example, p.gpu, got, want)
			}
		}
	}
}

func TestRadeonClocksRun(t *testing.T) {
	r := newRig(t)
	const threeReadings = "s_sendmsg_rtn_b64 s[0:1], 131; s_sendmsg_rtn_b32 s4, 131; s_sendmsg_rtn_b64 s[2:3], 131"
	for _, p := range assemble(t, threeReadings)[0] {
		r.complete(t, p)
		if r.Pair(0) == 0 || r.Pair(2) < r.Pair(0) || r.Scalar[4]-r.Scalar[0] > r.Scalar[2]-r.Scalar[0] {
			t.Errorf("%s read %d, %d and %d", p.gpu, r.Pair(0), r.Scalar[4], r.Pair(2))
		}
	}
}

func TestClocksKeepTheirRatio(t *testing.T) {
	r := newRig(t)
	for _, p := range assemble(t, "s_memrealtime s[0:1]; s_memtime s[2:3]; s_memrealtime s[4:5]")[0] {
		r.complete(t, p)
		// Each count is cut to a whole tick, and the rates are good to a part in a hundred million.
		first, cycles, last := float64(r.Pair(0)), float64(r.Pair(2)), float64(r.Pair(4))
		between := cycles * RealTimeMHz / float64(p.gpu.ClockMHz)
		if first == 0 || between < first*(1-1e-8)-1 || between > last*(1+1e-8)+1 {
			t.Errorf("%s: %v cycles lie outside ticks %v to %v", p.gpu, cycles, first, last)
		}
	}
}
