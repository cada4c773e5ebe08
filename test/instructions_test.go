package test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// claims lists the instructions that cases exist to exercise. A compiler could
// fold any of them away, and the case would still pass.
var claims = []struct {
	function  string // part of the mangled names of the functions to search
	always    string // patterns, each of which some instruction matches
	optimised string // more of them, for -O3 only
}{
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

func TestCasesHoldTheirInstructions(t *testing.T) {
	onEachBuild(t, func(t *testing.T, p platform, level, program string) {
		functions := disassemble(t, program, p.gpu)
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

// disassemble returns LLVM's listing of each GPU function in a program, by mangled name.
func disassemble(t *testing.T, program, gpu string) map[string]string {
	t.Helper()
	file, err := elf.Open(program)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	data, err := file.Section(".hip_fatbin").Data()
	must(t, err)

	bundle, object := filepath.Join(t.TempDir(), "bundle"), filepath.Join(t.TempDir(), "object")
	must(t, os.WriteFile(bundle, data, 0o644))
	testenv.Run(t, nil, "clang-offload-bundler-22", "--unbundle", "--type=o", "--targets=hipv4-amdgcn-amd-amdhsa--"+gpu,
		"--input="+bundle, "--output="+object)
	listing := testenv.Run(t, nil, "llvm-objdump-22", "--disassemble", "--no-leading-addr", object)

	functions := map[string]string{}
	for function := range strings.SplitSeq(string(listing), "\n\n<") {
		name, text, _ := strings.Cut(function, ">:\n")
		functions[name] = text
	}
	return functions
}
