package main

import (
	"testing"
)

func TestLoggedLinesAreReadWhole(t *testing.T) {
	const gemm, sizes = "W='m n k'; printf '%b' \"$LOG\" | wavetank gemm --from - -i 1", "8 4 2 \n"
	for _, log := range []string{
		`hipblaslt-bench -m 8\n-n 4 -k\n2`,
		"hipblaslt-bench -m 8 -n 4 -k 2 2>&1 | tee log",
		"hipblaslt-bench –m 8 —sizen “4” -k 2 && next",
	} {
		script{gemm + columns, exited(0), sizes, "1 succeeded"}.check(t, "LOG="+log)
	}
	checkAll(t, []script{
		{"W='m n k'; wavetank gemm –m 8 —sizen “4” –k\u00a02" + columns, exited(0), sizes, ""},
		{"W='m n k'; wavetank gemm 'hipblaslt-bench -m 8 -n 4 -k 2 > out'" + columns, exited(0), sizes, ""},
		{"echo 'hipblaslt-bench -m 1' >a–b; wavetank gemm --from a–b >o", exited(0), "", "1 succeeded"},
		{`printf 'hipblaslt-bench -m 1\n6 -n 8' | wavetank gemm --from -`,
			exited(125), "", `-:1: -:2, "6 -n 8", seems to be a part`},
		{`printf 'MIOpenDriver\nconv\n-n 1 -H\n5 -F 1;' | wavetank conv --from - | grep -c 'n 1 -c 3 -H 5 \|OK'`,
			exited(0), "2\n", "1 succeeded"},
		{`printf 'hipblaslt-bench -m 8\n-n 4' | wavetank rank show gemm --from - | grep -c 'm=8 n=4'`,
			exited(0), "1\n", "1 succeeded"},
	})
}

func TestALogWithNothingToRunFails(t *testing.T) {
	for command, logs := range map[string][]string{
		"gemm":                         {"", "# hipblaslt-bench -m 1", "hipblaslt-bench --amaxD", "hipblaslt-bench --help"},
		"conv":                         {"MIOpenDriver bnorm -n 1", "MIOpenDriver convint8 -n 1"},
		"rank measure gemm --output o": {"", "hipblaslt-bench --amaxD"},
		"rank measure conv --output o": {"MIOpenDriver pool -n 1", "MIOpenDriver conv -H 1"},
	} {
		for _, log := range logs {
			script{`echo "$LOG" | wavetank ` + command + " --from -; echo $?; ls",
				exited(0), "125\n", "wavetank: -"}.check(t, "LOG="+log)
		}
	}
}
