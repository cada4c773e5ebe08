package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// columns prints some of each row, by their names.
const columns = ` | awk -F, -v want="$W" '/^\[/ { sub(/^.*:/, ""); for (i = 1; i <= NF; i++) at[$i] = i }
	/^ +[NT],/ { n = split(want, w, " "); for (i = 1; i <= n; i++) printf "%s ", $at[w[i]]; print "" }
	/^Winner/ { print; exit }'`

const loggedLine = "hipblaslt-bench --api_method c -m 33 -n 17 -k 9 --lda 9 --ldb 9 --ldc 40 --ldd 40  " +
	"--stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  " +
	"--alpha 1.000000 --beta -1.500000 --alphai 0 --transA T --transB N --batch_count 1 --batch_mode 0 " +
	"--scaleA 1 --scaleB 0  --bias_vector --bias_source d  " +
	"--a_type bf16_r --b_type bf16_r --c_type f32_r --d_type f32_r " +
	"--scale_type f32_r --bias_type f32_r  --compute_type f32_r " +
	"--algo_method index --solution_index 73421 --activation_type gelu --any_stride --rotating 0 --cold_iters 0 --iters 0"

func TestGEMM(t *testing.T) {
	const foreign = "another library's solution"
	checkAll(t, []script{
		{"W='m n k a_type lda stride_d'; wavetank gemm" + columns, exited(0), "128 128 128 f16_r 128 16384 \n", ""},
		{"wavetank gemm -m 0 -v 1 | sed -n '1s/,.*//p; 2p'",
			exited(0), "Timings are emulator time\nIs supported 1 / Total solutions: 162\n", ""},
		{"W='k norm_error atol'; wavetank gemm -r f32_r -k 9 " +
			"--initialization rand_int --requested_solution 2 -v >o; cat o" + columns,
			exited(0), "9 0 1e-06 \n9 0 1e-06 \nWinner: \n", ""},
		{"W='splitK wgm'; wavetank gemm --splitk 2 --splitk 3 --wgm 4 -v >o; cat o" + columns,
			exited(0), "2 4 \n3 4 \nWinner: \n", ""},
		{"W='m beta scaleA'; wavetank gemm $LINE -v" + columns, exited(0), "33 -1.5 1 \n", foreign},
		{`W=m; wavetank gemm --gpu gfx942 "[rank0]: $LINE" -v` + columns, exited(0), "33 \n", foreign},
		{"W='lda scaleB'; wavetank gemm --lda 5 --scaleB" + columns,
			exited(0), "128 1 \n", "--lda 5 is too small, and is raised to 128"},
		{"wavetank gemm -r f32_r -m 8 -n 8 -k 4096 --workspace 0 --print_kernel_info | grep -om1 '_whole'",
			exited(0), "_whole\n", ""},
		{"wavetank gemm --rotating 512 >o", exited(0), "", "--rotating has no effect"},

		{"wavetank gemm --amaxD", exited(125), "", "not supported: amax (amaxD)"},
		{"wavetank gemm -r f8_r", exited(125), "", "f8_r on gfx90a"},
		{"wavetank gemm --compute_type xf32_r", exited(125), "", "not supported: xf32"},
		{"wavetank gemm --fast", exited(125), "", "unknown flag: --fast"},
		{"wavetank gemm -m -1", exited(125), "", `"-1" is not a whole number`},
		{"wavetank gemm -r f33_r", exited(125), "", "is none of bf16_r"},
		{"wavetank gemm --batch_count 2 --stride_d 1 --any_stride", exited(125), "", "the matrices of D overlap"},
		{"HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT=1K wavetank gemm", exited(1), "", "Not enough memory"},
		{"wavetank gemm -r f32_r -v --alpha 1e39", exited(125), "", "too large for the sums"},
	}, "LINE="+loggedLine)
}

// This compiler has every workgroup compute the first tile.
func TestGEMMFailsWithAWrongKernel(t *testing.T) {
	const wrong = `printf '#!/bin/sh\nexec %s "-D__builtin_amdgcn_workgroup_id_x()=0" "$@"' "$CLANG" >clang; ` +
		`chmod +x clang; `
	script{wrong + "WAVETANK_CACHE=$PWD/cache wavetank gemm --compiler ./clang -r f64_r -v >o; " +
		"echo $?; grep -o failed,failed o",
		exited(0), "1\nfailed,failed\n", "1 of 1 solutions are wrong"}.check(t, "CLANG="+testenv.Tool(t, "clang-22"))
}

func TestGEMMReplaysLogs(t *testing.T) {
	dir := t.TempDir()
	clean := loggedLine + "\nhipblaslt-bench -m 5\n"
	decorate := strings.NewReplacer("hipb", "2026-01-02T03:04:05Z \x1b[1m[0] ./hipb", "\n", "\x1b[0m\n")
	for name, text := range map[string]string{
		"clean":    clean,
		"saved":    "\ufeff" + strings.NewReplacer("\n", " \r\n\r\n", " ", " \t\u00a0").Replace(clean),
		"prefixed": "building hipblaslt-bench now\n" + decorate.Replace(clean),
		"wrapped":  strings.ReplaceAll(clean, " --", " \\\n  --"),
	} {
		log := filepath.Join(dir, name)
		testenv.Check(t, os.WriteFile(log, []byte(text), 0o666))
		script{"W='m n atol'; wavetank gemm --gpu gfx942 --from " + log + " -n 3 -v --initialization zero" + columns,
			exited(0), "33 3 1e-06 \n5 3 1e-06 \n", "2 commands replayed: 2 succeeded"}.check(t)
	}
	checkAll(t, []script{
		{`printf 'hipblaslt-bench --gradient\nhipblaslt-bench -m 1' | wavetank gemm --from - >o; echo $?; grep -c '^\[0' o`,
			exited(0), "125\n1\n", "-:1: not supported: gradient"},
		{"echo text >log; wavetank gemm --from log", exited(125), "", "HIPBLASLT_LOG_MASK=32"},
	})
}
