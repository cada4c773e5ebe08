package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

const (
	verified  = " >o && grep -c 'Verifies OK' o"
	smallConv = " -n 1 -c 4 -k 6 -H 9 -W 8"
	// statsOf prints the name and the shape of each pass that is timed.
	statsOf = " -t 1 -i 1 | grep '^stats: [fb]' | cut -d, -f1-8"

	driverLine = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convbfp16 " +
		"-n 2 -c 8 -H 10 -W 7 -k 4 -y 3 -x 1 -p 1 -q 0 -u 2 -v 1 -l 1 -j 1 " +
		"--in_layout NHWC --fil_layout NHWC --out_layout NHWC -m conv -g 2 -F 4 -t 1"
	driverStats = "stats: bwdw-conv3x1u2, 2, 8, 5, 7, 3, 1, 4\n"
)

func TestConv(t *testing.T) {
	checkAll(t, []script{
		{"wavetank conv -F 1" + smallConv + " | sed 1d",
			exited(0), "Forward Convolution Verifies OK on CPU reference (0 < 0.0078125)\n", ""},
		{"wavetank convfp16 -F 6" + smallConv + " | cut -d' ' -f1-3",
			exited(0), "MIOpenDriver convfp16 -n\nBackward Convolution Data\nBackward Convolution Weights\n", ""},
		{"wavetank conv -F 1 -t 1 -V 0" + smallConv + " | sed -n '2s/,.*//p; /Verif/p'",
			exited(0), "Timings are emulator time\n", ""},
		{"wavetank conv $LINE" + statsOf, exited(0), driverStats, ""},
		{`wavetank conv --gpu gfx942 "$LINE"` + statsOf, exited(0), driverStats, ""},
		{"wavetank conv -F 1 -m trans -u 2 -v 2 -Y 1" + smallConv + statsOf,
			exited(0), "stats: fwd-conv3x3u2, 1, 4, 20, 17, 3, 3, 6\n", ""},
		{"wavetank conv -F 1 -z same" + smallConv + statsOf, exited(0), "stats: fwd-conv3x3u1, 1, 4, 9, 8, 3, 3, 6\n", ""},
		{"wavetank conv -m trans -u 2 -g 2 -s 1" + smallConv + verified, exited(0), "3\n", ""},
		{"wavetank conv -F 1 -t 1 -S tile32x64x16_mfma32_whole" + smallConv + " | grep -o '/tile.*'",
			exited(0), "/tile32x64x16_mfma32_whole\n", ""},
		{"wavetank conv -S 85" + smallConv + verified, exited(0), "3\n", "one of MIOpen's solvers"},

		{"wavetank conv -H 2 >o", exited(125), "", "in height, the filter spans 3, and the padded input only 2"},
		{"wavetank conv -g 2 >o", exited(125), "", "2 groups do not divide both 3 channels and 32 filters"},
		{"wavetank conv convint8", exited(125), "", `"convint8" is no flag, and no operation that is supported`},
		{"wavetank conv --from=MIOpenDriver.log", exited(125), "", "MIOpenDriver.log: no such file"},
		{"wavetank conv './MIOpenDriver bnorm -n 1'", exited(125), "", "is no line of MIOpenDriver that this command takes"},
		{"wavetank conv 12:00 --gpu gfx1 $LINE", exited(125), "", `--gpu`},
		{"wavetank conv --in_d 9" + smallConv, exited(125), "", "add --spatial_dim 3"},
		{"wavetank conv -b 1", exited(125), "", "not supported: a bias"},
		{"wavetank conv -I CHWN", exited(125), "", `"CHWN" is not supported`},
		{"wavetank conv -I NDHWC", exited(125), "", "does not have the 2 dimensions"},
		{"wavetank conv -u 0", exited(125), "", `"0" is not a whole number from 1`},
		{"wavetank conv --fast", exited(125), "", "unknown flag: --fast"},
		{"wavetank conv --memory 64M -n 2000 >o", exited(1), "", "out of"},
	}, "LINE="+driverLine)
}

func TestConvReplaysLogs(t *testing.T) {
	clean := driverLine + "\nMIOpen(HIP): Info [Find] other text\n" + driverLine + "\n"
	for name, text := range map[string]string{
		"clean":    clean,
		"saved":    "\ufeff" + strings.NewReplacer("\n", " \r\n\r\n", " ", " \t").Replace(clean),
		"script":   "#" + driverLine + "\n" + driverLine + " # first\n#7 " + driverLine + "\n# " + driverLine + " \\",
		"prefixed": strings.ReplaceAll(clean, "MIOpen(", "2026-01-02T03:04:05Z [rank1]: MIOpen("),
	} {
		log := filepath.Join(t.TempDir(), name)
		testenv.Check(t, os.WriteFile(log, []byte(text), 0o666))
		script{`wavetank conv --from "$LOG"` + statsOf,
			exited(0), driverStats + driverStats, "2 commands replayed: 2 succeeded"}.check(t, "LOG="+log)
	}
	checkAll(t, []script{
		{`printf 'MIOpenDriver conv -H 1\n%s' "$LINE" | wavetank conv --from - >o; echo $?; grep -c OK o`,
			exited(0), "125\n1\n", "-:1: invalid convolution"},
		{`printf 'MIOpenDriver bnorm -n 1\n%s' "$LINE" | wavetank conv --from -` + verified,
			exited(0), "1\n", "MIOpenDriver bnorm are left out"},
		{"echo text >log; wavetank conv --from log", exited(125), "", "MIOPEN_ENABLE_LOGGING_CMD=1"},
	}, "LINE="+driverLine)
}
