package test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// claims lists the instructions that cases exist to exercise. A compiler could
// fold any of them away, and the case would still pass.
type claim struct {
	function  string // part of the mangled names of the functions to search
	always    string // patterns, each of which some instruction matches
	optimised string // more of them, for -O3 only
}

var claims = []claim{
	{"multiplyOnMatrixCores", `v_mfma_f32_16x16x4_?f32 v_mfma_f32_32x32x2_?f32`, ``},
	{"outerProducts", `v_mfma_f32_4x4x1 v_mfma_f32_16x16x1 v_mfma_f32_32x32x1`, ``},
	{"case_dpp", ``, `quad_perm row_shl row_shr row_ror wave_shr row_mirror row_bcast:15 row_bcast:31 v_add_u32_dpp`},
	{"case_shuffles", `ds_permute ds_swizzle v_readlane v_readfirstlane`, `ds_bpermute`},
	{"case_narrow_integers", ``, `_sdwa v_pk_mul_lo_u16 v_pk_max_i16`},
	{"case_f32_packed", ``, `v_pk_mul_f32 v_pk_add_f32`},
	{"case_half", `v_add_f16 v_mul_f16 v_cvt_f16_f32`, `v_fma_f16 v_pk_add_f16 v_pk_fma_f16`},
	{"expectExactArithmetic", `v_div_fixup_f32 v_div_fixup_f64`, `v_fma_f32 v_fma_f64`},
	{"case_libm_intrinsics", ``, `v_sin_f32 v_cos_f32 v_exp_f32 v_log_f32 v_rsq_f32`},
	{"churnUniformly", ``, `s_mul_hi_u32 s_lshl_b64 s_cselect`},
	{"branchOut", `s_swappc s_setpc (buffer|scratch)_store`, ``},
	{"case_function_pointers", `s_swappc`, `v_readfirstlane`},
	{"areaOf", `s_swappc`, ``},
	{"case_private_arrays", `(buffer|scratch)_load`, `(buffer|scratch)_load_sbyte (buffer|scratch)_store_short`},
	{"case_spills", ``, `(buffer|scratch)_store`},
	{"addThrough", `flat_load_dword flat_store_dword`, ``},
	{"treeSum", ``, `ds_read ds_write s_barrier`},
	{"9transpose", ``, `ds_read_u8 ds_write_b16 ds_read_b64 ds_write_b128`},
	{"7permute", ``, `global_load_ubyte global_store_short global_store_dwordx4`},
	{"case_atomics", ``, `global_atomic_smin global_atomic_inc global_atomic_cmpswap_x2 ds_max_u32 ds_add_u64 ds_cmpst`},
	{"countDownward", ``, `s_sleep global_atomic_cmpswap`},
}

// radeonClaims are for what RDNA adds, or does in its own way.
var radeonClaims = []claim{
	{"multiplyOnMatrixCores", `v_wmma_f32_16x16x16_f16 v_wmma_i32_16x16x16_iu8`, ``},
	{"case_dpp", ``, `row_share row_xmask dpp8 v_permlane16 v_permlanex16`},
	{"case_narrow_integers", ``, `v_pk_mul_lo_u16 v_pk_max_i16`},
	{"case_private_arrays", `scratch_load`, `scratch_load_(d16_)?i8 scratch_store_b16`},
	{"treeSum", ``, `ds_load ds_store s_barrier`},
	{"case_atomics", ``, `global_atomic_min_i32 global_atomic_cmpswap_b64 ds_cmpstore`},
}

func TestCasesHoldTheirInstructions(t *testing.T) {
	onEachBuild(t, func(t *testing.T, p platform, level, program string) {
		functions, claims := disassemble(t, program, p), claims
		if p.radeon() {
			claims = radeonClaims
		}
		for _, claim := range claims {
			var code strings.Builder
			for name, text := range functions {
				if strings.Contains(name, claim.function) {
					code.WriteString(text)
				}
			}
			patterns := claim.always
			if level == "-O3" {
				patterns += " " + claim.optimised
			}
			for pattern := range strings.FieldsSeq(patterns) {
				if !regexp.MustCompile(pattern).MatchString(code.String()) {
					t.Errorf("%s has no %s", claim.function, pattern)
				}
			}
		}
	})
}

func TestCasesDisassembleAsInLLVM(t *testing.T) {
	onEachBuild(t, func(t *testing.T, p platform, _, program string) {
		gpu, err := target.Lookup(p.gpu)
		testenv.Check(t, err)
		object := unbundle(t, program, p)
		if total := compareDisassembly(t, gpu.WithLanes(p.lanes), object, object); total < 10_000 {
			t.Errorf("only %d instructions", total)
		}
	})
}

// unbundle returns the path of a program's code object.
func unbundle(t *testing.T, program string, p platform) string {
	t.Helper()
	file, err := elf.Open(program)
	testenv.Check(t, err)
	defer func() { testenv.Check(t, file.Close()) }()
	data, err := file.Section(".hip_fatbin").Data()
	testenv.Check(t, err)

	bundle, object := filepath.Join(t.TempDir(), "bundle"), filepath.Join(t.TempDir(), "object")
	testenv.Check(t, os.WriteFile(bundle, data, 0o644))
	testenv.Run(t, nil, testenv.Bundler(t), "--unbundle", "--type=o", "--targets=hipv4-amdgcn-amd-amdhsa--"+p.gpu,
		"--input="+bundle, "--output="+object)
	return object
}

// disassemble returns LLVM's listing of each GPU function in a program, by mangled name.
func disassemble(t *testing.T, program string, p platform) map[string]string {
	t.Helper()
	listing := testenv.Run(t, nil, "llvm-objdump-22", "--disassemble", "--no-leading-addr", unbundle(t, program, p))

	functions := map[string]string{}
	for function := range strings.SplitSeq(string(listing), "\n\n<") {
		name, text, _ := strings.Cut(function, ">:\n")
		functions[name] = text
	}
	return functions
}
