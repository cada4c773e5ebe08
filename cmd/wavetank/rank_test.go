package main

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRankShow(t *testing.T) {
	const scores = " >o; sed 1,2d o | cut -c2-9 | sort -crg; sed 1,2d o | wc -l; grep -c '^[*]' o"
	models, err := filepath.Abs("../../internal/kernels/tile/models")
	testenv.Check(t, err)
	checkAll(t, []script{
		{"wavetank rank show conv -F 1" + smallConv + scores, exited(0), "33\n1\n", ""},
		{"wavetank rank show gemm -r f32_r -m 64 -n 64 -k 256" + scores,
			exited(0), "216\n1\n", ""}, // 54 kernels split in two ways
		{"wavetank rank show --plain-rule $LINE" + scores, exited(0), "33\n1\n", ""},
		{"wavetank rank show $LINE | head -1",
			exited(0), "Backward Convolution Weights on gfx90a: " +
				"bf16 bf16 m=12 n=2 k=70 batch=2 launches=1 runs=4/2 padded=true/false\n", ""},
		{"wavetank conv -F 1 -t 1" + smallConv + " | grep -o 'tile.*' >a; wavetank rank show conv -F 1" + smallConv +
			" | grep '^[*]' | grep -cf a",
			exited(0), "1\n", ""},
		{`printf '%s\n' "$LINE" "$LINE -n 1" "$LINE" | wavetank conv --from - --log-ranking 2>&1 >o | ` +
			`sed -n 's/.*gfx90a: \(.*\);.*/\1/p'`,
			exited(0),
			"0/33 kernels hit, encoding 33\n33/33 kernels hit, encoding 0\nresult hit\n", ""},

		{"wavetank rank show -n 1", exited(125), "", "start with conv or gemm"},
		{`cp -r "$MODELS" m; truncate -s 999 m/conv_input*; wavetank rank show --models m $LINE`,
			exited(125), "", "m/conv_input_encoder.tn.model: it is no network"},
		{`cp -r "$MODELS" m; cp m/gemm_kernel* m/conv_kernel*; wavetank conv --models m $LINE` + verified, exited(0), "1\n",
			"a plain rule chooses the kernels, for want of a usable model: " +
				"m/conv_kernel_config_encoder.tn.model: it is not the network"},
		{"wavetank gemm --models none -v >o",
			exited(0), "", "a plain rule chooses the kernels, for want of a usable model: none/gemm_metadata.tn.model"},
	}, "LINE="+driverLine, "MODELS="+models)
}

func TestRankMeasureAndTrain(t *testing.T) {
	checkAll(t, []script{
		{`wavetank rank measure conv --random 4 --types f32 --max-flops 2e6 --rounds 1 --output a.csv && wc -l <a.csv &&
			wavetank rank train --output m --steps 3 a.csv >o &&
			wavetank rank train --output n --steps 3 . >o && diff -r m n && ls m &&
			wavetank rank show --models m conv -F 1 | grep -c '^[*]'; wavetank rank show --models m convfp16`, exited(125),
			"5\nconv_input_encoder.tn.model\nconv_kernel_config_encoder.tn.model\nconv_metadata.tn.model\n1\n",
			"trained on f32, and not on f16"},
		{`printf 'MIOpenDriver conv -F 1\n%s' "$LINE" >l; ` +
			`wavetank rank measure conv --from l --memory 4M --rounds 1 --output a.csv; echo $?; wc -l <a.csv`,
			exited(0), "1\n2\n", "is left out: out of memory"},
		{`echo "$LINE" >l; wavetank rank measure conv --from l --output l`, exited(125), "", "which is also an input"},
		{"wavetank rank measure conv" + smallConv, exited(125), "", "with --output"},
		{"wavetank rank measure conv --output no/a.csv" + smallConv, exited(125), "", "no/a.csv"},
		{"wavetank rank measure conv --output a.csv --random 1 --types f64",
			exited(125), "", `"f64" is none of f32, f16, bf16`},
		{"echo text >a.csv; wavetank rank train --output m a.csv", exited(125), "", "a.csv:1: this is not the first line"},
	}, "LINE="+driverLine)
}
