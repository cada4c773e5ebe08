package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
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
	testenv.Check(t, os.WriteFile(file, []byte(suiteFile), 0o666))
	const (
		suite    = `wavetank suite "$F" `
		names    = ` --list | sed 's/matmul_test.//; s/_f16.*NN_\([0-9]*\).*/\1/' | xargs`
		noMemory = "HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT=0 "
	)
	checkAll(t, []script{
		{suite + names, exited(0), "smoke_a_b1 smoke_a_b2 smoke_a_b3 quick_other128 quick_lack128 stress_bad128\n", ""},
		{suite + "--category known_bug" + names, exited(0), "known_bug_bug128\n", ""},
		{suite + "--gpu gfx942 --filter 'bug:*quick*-*AMaxD'" + names, exited(0), "quick_other128 nightly_bug128\n", ""},
		{suite + "--max-flops 4" + names, exited(0), "smoke_a_b1 smoke_a_b2\n", ""},
		{suite + "--tier quick --shard 1/2" + names, exited(0), "smoke_a_b1 smoke_a_b3\n", "shard 1/2 of 3"},
		{"GTEST_SHARD_STATUS_FILE=s GTEST_SHARD_INDEX=1 GTEST_TOTAL_SHARDS=2 " + suite + "--tier quick" + names + "; ls",
			exited(0), "smoke_a_b2\ns\n", "shard 2/2"},

		{suite + "--tier standard >o; grep -c 'SKIPPED.*lack.*: not supported: amax' o; tail -1 o",
			exited(0), "1\n3 passed, 0 failed, 2 skipped\n", ""},
		{suite + "--junit x >o; echo $?; grep -c 'FAILED.*bad' o; " +
			"grep -o 'tests=.* skipped=....' x | uniq; grep -c '<failure message=\".*leading dim' x",
			exited(0), "1\n1\ntests=\"6\" failures=\"1\" errors=\"0\" skipped=\"2\" \n1\n", ""},
		{noMemory + suite + `--tier quick >o; grep -c '^\[ MEMORY   ] matmul_test.*: Not enough memory:' o; tail -1 o`,
			exited(0), "3\n0 passed, 0 failed, 3 skipped\n", "nothing was tested"},
		{noMemory + "HIPBLASLT_TEST_FAIL_ON_MEMORY_SKIP=1 " + suite + "--tier quick >o", exited(1), "", ""},
		{"HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT=64GB " + suite + "--tier quick >o", exited(0), "", `"64GB" has no effect`},

		{suite + "--category nighty", exited(125), "", "the files have known_bug, quick, smoke, stress"},
		{suite + "--category smoke,nighty", exited(125), "", `there is no category "nighty"`},
		{suite + "--filter nothing", exited(125), "", "the selection is empty"},
		{suite + "--tier fast", exited(125), "", "none of comprehensive"},
		{suite + "--junit absent/x", exited(125), "", "cannot write absent/x"},
		{"wavetank suite", exited(125), "", "name the files"},
	}, "F="+file)
}

func TestASuiteThatTestsNothingFails(t *testing.T) {
	const cards = `echo 'Tests: [{gpu_arch: MI210, M: [1, 2], N: 1, K: 1}]' >t; wavetank suite t >o `
	const nothing, total = "nothing was tested", "; echo $?; tail -1 o"
	checkAll(t, []script{
		{cards + total, exited(0), "0\n2 passed, 0 failed, 0 skipped\n", ""},
		{cards + "--gpu gfx942 --junit x" + total + "; grep -c '<skipped' x",
			exited(0), "125\n0 passed, 0 failed, 2 skipped\n2\n", nothing},
		{cards + "--gpu gfx942 --shard 1/2", exited(125), "", nothing},
		{cards + "--gpu gfx942 --list", exited(0), "", ""},
		{cards + "--shard 3/3" + total, exited(0), "0\n0 passed, 0 failed, 0 skipped\n", "shard 3/3"},
		{"export HIPBLASLT_CLIENT_HOST_MEMORY_LIMIT=0; " + cards + "--shard 1/2", exited(125), "", nothing},
		{"echo 'Tests: [{M: [800, 801], N: 800}]' >t; wavetank suite t --memory 1M --shard 1/2 >o", exited(125), "", nothing},
		{"echo 'Tests: [amaxD: 1]' >t; wavetank suite t >o", exited(125), "", nothing},
	})
}

func TestSchedulersChooseAShardOnlyOnRequest(t *testing.T) {
	const list = `echo 'Tests: [M: 1..8]' >t; wavetank suite t --list `
	checkAll(t, []script{
		{list + "| wc -l", exited(0), "8\n", ""},
		{list + "--shard auto | wc -l", exited(0), "2\n", "shard 2/4"},
		{list + "--shards 2 | wc -l", exited(0), "4\n", "shard 2/2"},
	}, "SLURM_ARRAY_TASK_ID=1", "SLURM_ARRAY_TASK_COUNT=4", "JOB_COMPLETION_INDEX=0")
}
