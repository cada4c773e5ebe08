package main

import (
	"os"
	"path/filepath"
	"testing"
)

const suiteFile = `Tests:
- {name: a<b, category: smoke, M: [1, 2, 3], N: 1, K: 1}
- {name: other, category: quick, gpu_arch: '94[0-2]'}
- {name: lack, category: quick, amaxD: 1}
- {name: bad, category: stress, lda: 1}
- {name: bug, K: 7}
Known bugs: [{K: 7, known_bug_platforms: 'gfx908, gfx90a'}]
`

func TestSuite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "cases.yaml")
	must(t, os.WriteFile(file, []byte(suiteFile), 0o666))
	const suite, names, noMemory = `wavetank suite "$F" `, ` --list | sed 's/matmul_test.//; s/_f16.*NN_\([0-9]*\).*/\1/' | xargs`, "HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT=0 "
	checkAll(t, []script{
		{suite + names, exit(0), "smoke_a_b1 smoke_a_b2 smoke_a_b3 quick_other128 quick_lack128 stress_bad128\n", ""},
		{suite + "--category known_bug" + names, exit(0), "known_bug_bug128\n", ""},
		{suite + "--gpu gfx942 --filter 'bug:*quick*-*AMaxD'" + names, exit(0), "quick_other128 nightly_bug128\n", ""},
		{suite + "--max-flops 4" + names, exit(0), "smoke_a_b1 smoke_a_b2\n", ""},
		{suite + "--tier quick --shard 1/2" + names, exit(0), "smoke_a_b1 smoke_a_b3\n", "shard 1/2 of 3"},
		{"GTEST_SHARD_STATUS_FILE=s GTEST_SHARD_INDEX=1 GTEST_TOTAL_SHARDS=2 " + suite + "--tier quick" + names + "; ls", exit(0), "smoke_a_b2\ns\n", "shard 2/2"},

		{suite + "--tier standard >o; grep -c 'SKIPPED.*lack.*: not supported: amax' o; tail -1 o", exit(0), "1\n3 passed, 0 failed, 2 skipped\n", ""},
		{suite + "--junit x >o; echo $?; grep -c 'FAILED.*bad' o; grep -o 'tests=.* skipped=....' x | uniq; grep -c '<failure message=\".*leading dim' x",
			exit(0), "1\n1\ntests=\"6\" failures=\"1\" errors=\"0\" skipped=\"2\" \n1\n", ""},
		{noMemory + suite + `--tier quick >o; grep -c '^\[ MEMORY   ] matmul_test.*: Not enough memory:' o; tail -1 o`, exit(0), "3\n0 passed, 0 failed, 3 skipped\n", ""},
		{noMemory + "HIPBLASLT_TEST_FAIL_ON_MEMORY_SKIP=1 " + suite + "--tier quick >o", exit(1), "", ""},
		{"HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT=64GB " + suite + "--tier quick >o", exit(0), "", `"64GB" has no effect`},

		{suite + "--category nighty", exit(125), "", "the files have known_bug, quick, smoke, stress"},
		{suite + "--filter nothing", exit(125), "", "the selection is empty"},
		{suite + "--tier fast", exit(125), "", "none of comprehensive"},
		{suite + "--junit absent/x", exit(125), "", "cannot write absent/x"},
		{"wavetank suite", exit(125), "", "name the files"},
	}, "F="+file)
}
