package gpu

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// openCLHeader declares the variables and the macros that the grammars use.
//
//go:embed testdata/differential.h
var openCLHeader string

const (
	mayUseIDs     permit = 1 << iota // an expression may differ between work-items
	mayUseData                       // and may depend on more than their ids
	mayRace                          // work-items may store where others load or store
	mayUseLDS                        // the kernel has some
	mayUsePrivate                    // it has a private array
	mayCall                          // it has a function
	mayReturn                        // this is the kernel, and not its function
	converged                        // all of the workgroup that has not returned gets here, so it may synchronize
	inLoop
	inDivergentLoop // the innermost loop has no barrier, so work-items may leave it one by one
)

// openCLGrammar has no undefined behaviour that the compiler can see, since it would leave a register unwritten.
var openCLGrammar = grammar{
	"small":    {always("1u", "2u", "3u", "4u", "5u", "7u", "8u", "16u", "31u", "32u", "33u", "63u", "64u")},
	"constant": {always("$small", "$small", "255u", "0xffffu", "0x800000u", "0x7fffffe0u", "0x80000000u", "-16u", "~0u")},
	"id":       {always("x", "x", "gid", "gid", "lid", "lx", "ly", "y", "z")},
	"stride":   {always("strideX", "strideX", "strideY", "strideZ")},
	"atom": {
		always("$constant", "$counter", "$stride", "u0", "u1", "n", "key", "offset", "gx", "gy"),
		when(mayUseIDs, "$id", "$id", "$id", "$id", "($id + offset)", "($id + offset)", "t0", "t0", "t1", "j", "LANE"),
		when(mayUseData, "v0", "v0", "v0", "v1", "v1", "v1", "$load", "$load", "$load", "$load"),
	},
	"word": {
		always("$atom", "($word + $word)", "($word + $uniform)", "($word - $word)", "($word * $uniform)",
			"($word * $word)", "($word & $word)", "($word | $word)", "($word ^ $word)", "($word & $constant)",
			"($word << $small)", "($word >> $small)", "(uint)((int)$word >> $small)", "($word << $word)",
			"(U24($word) * U24($word))", "((uint)I24($word) * (uint)I24($word))",
			"(uint)(short)$word", "(uint)(uchar)$word", "(uint)$long", "(uint)($long >> 32)",
			"($condition ? $word : $word)", "MIN($word, $word)", "(uint)MAX((int)$word, (int)$word)",
			"($word / $small)", "($word % ($uniform | 1))", "table[$uniform & 255]"),
		when(mayUseData, "$load", "$load", "$load", "$crossLane", "$crossLane", "$crossLane",
			"fold($float)", "TRUNCATE($float)", "TRUNCATE($double)", "(uint)__builtin_popcount($word)"),
	},
	"long": {
		always("(ulong)$atom", "(ulong)far", "(ulong)$word", "(ulong)(int)$word", "(ulong)(int)$word",
			"($long + $long)", "($long + far)", "($long - $long)", "($long * $long)", "($long ^ $long)",
			"($long << $small)", "($long >> $small)", "(ulong)((long)$long >> $small)"),
		when(mayUseIDs, "wide", "wide"),
		when(mayUseData, "q", "q", "AT(ulong, $source, $index)", "BALLOT($condition)"),
	},
	"float": {always("f", "scale", "1.5f", "(float)$word", "(float)(int)$word", "(float)$double",
		"AT(float, $source, $index)", "($float + $float)", "($float - $float)", "($float * $float)", "($float / $float)",
		"__builtin_fmaf($float, $float, $float)", "__builtin_fminf($float, $float)", "__builtin_fabsf($float)",
		"__builtin_floorf($float)", "($condition ? $float : $float)")},
	"double": {always("d", "0.3", "(double)(int)$word", "(double)$float", "AT(double, $source, $index)",
		"($double + $double)", "($double * $double)", "__builtin_fma($double, $double, $double)", "($double / 3.0)")},
	"compare": {always("<", "<", "<=", ">", ">=", "==", "!=")},
	"condition": {
		always("($atom < n)", "($word $compare $word)", "((int)$word $compare (int)$word)", "($long $compare $long)",
			"((long)$long $compare (long)$long)", "(($word & $small) == 0)", "(($word & $small) != 0)",
			"($condition && $condition)", "($condition || $condition)"),
		when(mayUseIDs, "($id < n)", "($id < n)", "((int)($id + offset) < (int)n)", "($id + offset < n)",
			"($id $compare $small)", "(lid < items / 2)"),
		when(mayUseData, "($float $compare $float)", "($double < $double)", "(BALLOT($condition) != 0)"),
	},
	"crossLane": {always("(uint)__builtin_amdgcn_readfirstlane($word)",
		"(uint)__builtin_amdgcn_readlane($word, LAST_ACTIVE)",
		"PERMUTE($word, $word)", "PERMUTE(LANE ^ $small, $word)",
		"(uint)__builtin_amdgcn_update_dpp($word, $word, $dpp)", "(uint)__builtin_popcountl(BALLOT($condition))")},
	// A permutation of each quad, shifts, a rotation and a mirror, with masks for rows and banks.
	"dpp": {always("0xb1, 15, 15, 0", "0x101, 15, 15, 1", "0x112, 15, 15, 0", "0x124, 5, 15, 0", "0x140, 15, 6, 1")},

	// An index stays near 0, 1<<31 or 1<<32 for the usual arguments, and fuzzMemory has something there.
	"step": {always("1u", "$small", "$counter", "$counter * strideX", "$counter * sizeX", "gx", "-$small")},
	"linear": {always("$id", "gid", "j", "$id * strideX", "x + y * strideY", "x * strideX + y * strideY + z * strideZ",
		"x * strideY % 1024", "(uint)(I24($id) * I24(strideX))", "($id << 1)", "($id >> 1)", "($id ^ $small)",
		"($id | $small)", "($id & ~$small)", "(lx & 15) + (lx >> 4) * 33", "n - $id", "gx * 64")},
	"index32": {always("$linear", "$linear + $step", "$linear + offset", "$linear + offset", "$linear + $step + offset",
		"($id + offset) * strideX")},
	"index": {always("$index32", "$index32", "(int)($index32)", "(int)($index32)", "(long)(int)($index32) + (int)($step)",
		"(int)$id * (int)strideX + (int)offset", "(long)$id * (int)strideX + far", "far + (int)($linear) + (int)($step)",
		"(long)y * (int)strideY + x", "$affine & 1023", "$word & 1023", "AT(uchar, $source, $index)")},
	"source": {always("a", "a", "b", "p"), when(mayRace, "c")},
	"target": {always("c", "c", "b", "a", "p")},
	"type":   {always("uint", "uint", "uint", "uchar", "char", "ushort", "short", "ulong", "uint2", "uint4")},
	"load": {
		always("fold(AT($type, $source, $index))", "fold(AT($type, $source, $index))",
			"fold(NEAR($type, $source, $index32))", "OUT(12)"),
		when(mayUseLDS, "fold(POOL($type, $word))", "TILE($neighbor)"),
		when(mayUsePrivate, "OWN($word)", "OWN($uniform)"),
	},
	"neighbor": {always("lid ^ $small", "lid + $small", "lid - $small", "items - 1 - lid", "lx * cutY + ly", "$counter")},
	"atomic": {always("fetch_add", "fetch_add", "fetch_and", "fetch_or", "fetch_xor", "fetch_min", "fetch_max",
		"exchange_n")},
	"integer": {always("uint", "uint", "int", "ulong")},

	"statement": {
		always("sum += $word;", "sum ^= $load;", "SET(v0, $word);", "SET(v1, $word);", "v0 += $load;", "v1 ^= $word;",
			"SET(t0, $affine);", "SET(t1, $affine);", "t0 += $uniform;", "SET(wide, $affineLong);", "wide += $affineLong;",
			"SET(q, $long);", "SET(f, $float);", "f += $float;", "SET(d, $double);",
			"SET(j, $id + offset);", "j += strideX;", "p = $source + 16 * $small;", "p += 16;",
			"OUT(12) += $word;", "OUT(13) ^= $affine;", "ATOMIC(fetch_add, out[14 * total + $word % total], $word);"),
		when(mayRace, "STORE(AT($type, $target, $index), $word);", "STORE(AT($type, $target, $index), $load);",
			"STORE(AT($type, $target, $index), $affine);", "STORE(NEAR($type, $target, $index32), $word);",
			"COPY($type, $target, $index, $source, $index);", "AT(uint, $target, $index) += $word;",
			"AT(float, $target, $index) = $float;", "if ($id < n) AT(uint, c, gid) = AT(uint, a, gid) + AT(uint, b, gid);"),
		when(mayRace, "ATOMIC($atomic, AT($integer, $target, $index), $word);",
			"v0 += ATOMIC($atomic, AT($integer, $target, $index), $word);",
			"v1 += COMPARE_SWAP(AT(uint, $target, $index), $load, $word);"),
		when(mayRace|mayUseLDS, "STORE(POOL($type, $word), $word);", "tile[lid] += $word;",
			"v1 += ATOMIC($atomic, POOL($integer, $word), $word);"),
		when(mayUsePrivate, "OWN($word) += $word;", "OWN($uniform) ^= $word;", "sum += OWN($word);"),
		when(mayCall, "v0 += $call;", "sum ^= $call;"),
		when(mayReturn, "if ($condition && $condition) { OUT(0) = DIGEST; return; }"),
		when(converged, "SET(u0, $uniform);", "u1 += $uniform;"),
		when(converged|mayRace, "BARRIER;", "BARRIER;", "{ uint early = $crossLane; BARRIER; sum += early; }"),
		when(converged|mayUseLDS, "PUBLISH($word); v1 += TILE($neighbor);", "PUBLISH(v0); SET(v0, TILE($neighbor));"),
		when(converged|inLoop, "if ($uniformCondition) break;", "if ($uniformCondition) continue;"),
		when(inDivergentLoop, "if ($condition) break;", "if ($condition) break;", "if ($condition) continue;"),
	},
}

// narrowed lists the symbols that stand for another, with fewer permits.
var narrowed = map[string]struct {
	symbol  string
	without permit
}{
	"uniform":          {"word", mayUseIDs | mayUseData},
	"uniformCondition": {"condition", mayUseIDs | mayUseData},
	"affine":           {"word", mayUseData},
	"affineLong":       {"long", mayUseData},
	"affineCondition":  {"condition", mayUseData},
}

// A loopForm is the header of a loop. Its counter is #, and it runs at most MOST times.
type loopForm struct {
	header  string
	uniform bool
}

var loopForms = []loopForm{
	{"for (uint # = 0; # < MOST; #++)", true},
	{"for (uint # = 0; # < MIN(trips, MOSTu); #++)", true},
	{"for (uint # = 0, end = $uniform % MOST; # <= end; #++)", true},
	{"for (int # = MIN(trips, MOSTu); # > 0; # -= 2)", true},
	{"for (uint # = 1 << MIN(MOST - 1, 7); # > 0; # >>= 1)", true},
	{"for (uint # = 0, end = $affine % MOST; # < end; #++)", false},
	{"for (uint # = 0, end = $word % MOST; # <= end; #++)", false},
	{"for (uint # = 0; # < MOST && $condition; #++)", false},
	{"for (uint # = 0, at = lid; # < MOST && at < n; #++, at += items, j = at)", false},
}

var longLoopForms = []loopForm{
	{"for (uint # = 0; # < trips; #++)", true},
	{"for (int # = trips; # > 0; #--)", true},
	{"for (uint # = 0, end = $affine % (trips + 1); # < end; #++)", false},
}

// A place is where a statement goes.
type place struct {
	permit
	nesting  int
	counters []string // of the loops around it
	repeats  int      // how often it runs at most, apart from a long loop
}

// maxRepeats bounds the product of the trips of nested loops, apart from a long one.
const maxRepeats = 24

// An openCLWriter writes one kernel.
type openCLWriter struct {
	dice
	strings.Builder
	function       string
	statementsLeft int
}

// expand replaces the symbols in a text. The deeper it gets, the more it prefers simple productions.
func (w *openCLWriter) expand(text string, at place, depth int) string {
	return substitute(text, func(symbol string) string {
		at := at
		if n, is := narrowed[symbol]; is {
			symbol, at.permit = n.symbol, at.permit&^n.without
		}
		switch symbol {
		case "counter":
			if len(at.counters) == 0 {
				return "trips"
			}
			return "(uint)" + pick(w.dice, at.counters...)
		case "call":
			return w.expand(w.function+"(ARGUMENTS, $word, $affine)", at, depth+1)
		case "word", "long", "float", "double", "condition", "index":
			if depth >= w.between(1, 4) {
				return w.expand(openCLGrammar.simplest(symbol), at, depth+1)
			}
			return w.expand(openCLGrammar.choose(w.dice, symbol, at.permit), at, depth+1)
		}
		if depth > 5 {
			return w.expand(openCLGrammar.simplest(symbol), at, depth)
		}
		return w.expand(openCLGrammar.choose(w.dice, symbol, at.permit), at, depth)
	})
}

func (w *openCLWriter) line(at place, text string) {
	fmt.Fprintf(w, "%s%s\n", strings.Repeat("  ", at.nesting), strings.TrimSpace(w.expand(text, at, 0)))
}

// block writes up to some number of statements, one level further in.
func (w *openCLWriter) block(at place, statements int) {
	at.nesting++
	for range statements {
		if w.statementsLeft <= 0 {
			return
		}
		w.statementsLeft--
		switch kind := w.IntN(4 + 3*at.nesting); {
		case kind == 0:
			w.branch(at)
		case kind == 1 && 2*at.repeats <= maxRepeats:
			most := w.between(2, min(maxRepeats/at.repeats, 12))
			inner := at
			inner.repeats *= most
			w.loop(inner, pick(w.dice, loopForms...), most)
		default:
			w.line(at, "$statement")
		}
	}
}

func (w *openCLWriter) branch(at place) {
	condition := pick(w.dice, "$uniformCondition", "$affineCondition", "$condition")
	if condition != "$uniformCondition" {
		at.permit &^= converged
	}
	w.line(at, "if ("+condition+") {")
	w.block(at, w.between(1, 4))
	if w.oneIn(2) {
		w.line(at, "} else {")
		w.block(at, w.between(1, 3))
	}
	w.line(at, "}")
}

func (w *openCLWriter) loop(at place, form loopForm, most int) {
	counter := fmt.Sprint("i", len(at.counters))
	if !w.oneIn(4) {
		w.line(at, "#pragma nounroll")
	}
	w.line(at, strings.NewReplacer("#", counter, "MOST", fmt.Sprint(most)).Replace(form.header)+" {")
	at.counters = append(slices.Clip(at.counters), counter)
	at.permit |= inLoop
	if !form.uniform || at.permit&converged == 0 {
		at.permit = at.permit&^converged | inDivergentLoop
	}
	w.block(at, w.between(2, 6))
	w.line(at, "}")
}

// writeFunction writes one that the kernel may call from anywhere, so it has no barrier.
func (w *openCLWriter) writeFunction(k *fuzzKernel, permitted permit) {
	w.function = k.name + "_function"
	fmt.Fprintf(w, "FUNCTION %s(PARAMETERS, uint first, uint second) {\n", w.function)
	fmt.Fprintf(w, "  IDS(%d);\n  VARIABLES;\n  v0 = first, t0 = second;\n", k.dimensions)
	inner := openCLWriter{dice: w.dice, statementsLeft: 4}
	inner.block(place{permit: permitted, repeats: maxRepeats / 4}, inner.statementsLeft)
	fmt.Fprintf(w, "%s  return DIGEST;\n}\n", inner.String())
}

// newOpenCLKernel returns a random kernel.
func newOpenCLKernel(d dice, name string) *fuzzKernel {
	k := &fuzzKernel{name: name, dimensions: pick(d, 1, 1, 2, 3), races: !d.oneIn(4)}
	k.long = d.oneIn(8) || !k.races && d.oneIn(2)
	w := openCLWriter{dice: d, statementsLeft: pick(d, 3, 8, 16, 24)}
	top := place{permit: mayUseIDs | mayUseData, repeats: 1}
	if k.races {
		top.permit |= mayRace
	}
	if d.oneIn(4) {
		w.writeFunction(k, top.permit)
		top.permit |= mayCall
	}
	top.permit |= converged | mayReturn

	fmt.Fprintf(&w, "KERNEL %s(PARAMETERS) {\n  IDS(%d);\n  VARIABLES;\n", name, k.dimensions)
	if d.oneIn(2) {
		w.WriteString("  SHARED;\n")
		top.permit |= mayUseLDS
	}
	if d.oneIn(4) {
		fmt.Fprintf(&w, "  PRIVATE(%d);\n", pick(d, 4, 16, 67))
		top.permit |= mayUsePrivate
	}
	if d.oneIn(4) {
		w.WriteString("  if (gid >= n) return;\n")
	}
	if k.long {
		w.block(top, 2)
		w.statementsLeft = max(w.statementsLeft, 4)
		long := top
		long.nesting, long.repeats = 1, maxRepeats/4 // which leaves room for short loops inside
		w.loop(long, pick(d, longLoopForms...), longLoop)
	}
	w.block(top, w.statementsLeft)
	w.WriteString(pick(d, "  SAVE;\n}\n", "  OUT(0) = DIGEST;\n}\n"))
	k.source = w.String()
	return k
}

// newOpenCLKernels returns several random kernels, since starting the compiler takes as long as one does.
func newOpenCLKernels(t *testing.T, seed uint64, gpu *target.GPU) (kernels []*fuzzKernel) {
	d := newDice(seed, 0)
	level := pick(d, "-O3", "-O3", "-O3", "-O3", "-O1", "-O0")
	flags := []string{
		"-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-w",
		"-mcpu=" + gpu.Name, fmt.Sprint("-DLANES=", gpu.Lanes), level,
	}
	if gpu.Lanes == 64 {
		flags = append(flags, "-mwavefrontsize64")
	}
	sources := []string{openCLHeader}
	for i := range kernelsPerSeed {
		k := newOpenCLKernel(d, fmt.Sprint("k", i))
		sources = append(sources, k.source)
		k.source = fmt.Sprintf("// clang-22 %s -include testdata/differential.h\n%s", strings.Join(flags, " "), k.source)
		kernels = append(kernels, k)
	}
	unlinked := filepath.Join(t.TempDir(), "kernels.o")
	testenv.Run(t, []byte(strings.Join(sources, "\n")), "clang-22", append(flags, "-c", "-", "-o", unlinked)...)
	testenv.Run(t, nil, "ld.lld-22", "-shared", unlinked, "-o", unlinked+".co")
	object, err := codeobj.Parse(testenv.Must(os.ReadFile(unlinked + ".co")))
	testenv.Check(t, err)
	for _, k := range kernels {
		i := slices.IndexFunc(object.Kernels, func(c codeobj.Kernel) bool { return c.Name == k.name })
		k.object, k.descriptor = object, object.Kernels[i].Offset
	}
	return kernels
}
