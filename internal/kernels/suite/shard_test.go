package suite

import (
	"strings"
	"testing"
)

func TestFindShard(t *testing.T) {
	const slurm = "SLURM_ARRAY_TASK_ID=7 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=10 SLURM_ARRAY_TASK_COUNT=4 "
	for _, c := range []struct {
		flag      string
		count     int
		env, want string
	}{
		{"", 0, "", "1/1"},
		{"2/3", 0, "GTEST_SHARD_INDEX=0", "2/3"},
		{"", 0, "GTEST_SHARD_INDEX=0 GTEST_TOTAL_SHARDS=4", "1/4"},
		{"", 0, slurm + "SLURM_ARRAY_TASK_STEP=3", "1/1"},
		{"", 0, "JOB_COMPLETION_INDEX=4", "1/1"},
		{Auto, 0, slurm + "SLURM_ARRAY_TASK_STEP=3", "3/4"},
		{"", 20, slurm, "8/20"},
		{"", 5, "JOB_COMPLETION_INDEX=4", "5/5"},

		{"0/3", 0, "", "from 1 to N"},
		{"2", 0, "", "the N of --shard"},
		{Auto, 0, slurm, "has gaps"},
		{"", 0, "GTEST_TOTAL_SHARDS=4", "GTEST_SHARD_INDEX must be"},
		{Auto, 0, "", "there is none"},
		{Auto, 0, "JOB_COMPLETION_INDEX=4", "give --shards N"},
		{"", 4, "JOB_COMPLETION_INDEX=4", "only 0 to 3"},
		{"", 4, "", "there is none"},
	} {
		s, err := FindShard(c.flag, c.count, func(name string) string {
			_, rest, _ := strings.Cut(c.env, name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		if err == nil && s.String() != c.want || err != nil && (len(c.want) < 5 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %v, %v", c, s, err)
		}
	}
}
