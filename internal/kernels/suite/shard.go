package suite

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of some equal parts of the tests.
type Shard struct {
	Index, Count int    // the first is 0
	From         string // what chose it, if anything did
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index+1, s.Count) }

// Of deals tests out in turn, so that the large ones, which come together, are spread.
func (s Shard) Of(tests []Test) (own []Test) {
	for i, t := range tests {
		if i%s.Count == s.Index {
			own = append(own, t)
		}
	}
	return own
}

// Auto is the text of --shard that leaves the choice to a scheduler.
const Auto = "auto"

var errSlurmGaps = errors.New("the Slurm array has gaps: give --shards N, and number its tasks from 0 to N-1")

// FindShard takes the text of --shard, or else GoogleTest's variables. Slurm and Kubernetes number their tasks for
// many purposes, so theirs count only with [Auto], or with a count that is not 0, which overrides the scheduler's.
func FindShard(flag string, count int, getenv func(string) string) (Shard, error) {
	var failure error
	number := func(name, text string) int {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil && failure == nil {
			failure = fmt.Errorf("%s must be a whole number, and is %q", name, text)
		}
		return n
	}
	variable := func(name string, otherwise int) int {
		if getenv(name) == "" {
			return otherwise
		}
		return number(name, getenv(name))
	}

	s := Shard{Count: 1}
	switch {
	case flag != "" && flag != Auto:
		index, total, _ := strings.Cut(flag, "/")
		s = Shard{number("the I of --shard I/N", index) - 1, number("the N of --shard I/N", total), "--shard"}
		if s.Index < 0 || s.Index >= s.Count {
			failure = cmp.Or(failure, fmt.Errorf("--shard %s: I goes from 1 to N", flag))
		}
	case getenv("GTEST_SHARD_INDEX") != "" || getenv("GTEST_TOTAL_SHARDS") != "":
		index := number("GTEST_SHARD_INDEX", getenv("GTEST_SHARD_INDEX"))
		s = Shard{index, cmp.Or(count, variable("GTEST_TOTAL_SHARDS", 0)), "GTEST_SHARD_INDEX"}
	case flag != Auto && count == 0: // all cases
	case getenv("SLURM_ARRAY_TASK_ID") != "" && count != 0:
		s = Shard{variable("SLURM_ARRAY_TASK_ID", 0), count, "SLURM_ARRAY_TASK_ID"}
	case getenv("SLURM_ARRAY_TASK_ID") != "":
		tasks := variable("SLURM_ARRAY_TASK_COUNT", 0)
		first := variable("SLURM_ARRAY_TASK_MIN", 0)
		step := max(variable("SLURM_ARRAY_TASK_STEP", 1), 1)
		s = Shard{(variable("SLURM_ARRAY_TASK_ID", 0) - first) / step, tasks, "SLURM_ARRAY_TASK_ID"}
		if tasks > 0 {
			last := first + (tasks-1)*step
			if given := variable("SLURM_ARRAY_TASK_MAX", last); given != last {
				failure = cmp.Or(failure, errSlurmGaps)
			}
		}
	case getenv("JOB_COMPLETION_INDEX") != "":
		s = Shard{variable("JOB_COMPLETION_INDEX", 0), count, "JOB_COMPLETION_INDEX"}
	default:
		failure = errors.New("the shard needs an index from GoogleTest, Slurm or Kubernetes, " +
			"and there is none: use --shard I/N")
	}
	switch {
	case failure != nil:
		return s, failure
	case s.Count <= 0:
		return s, fmt.Errorf("%s is set, and nothing tells how many shards there are: "+
			"give --shards N, or --shard 1/1 for all cases", s.From)
	case s.Index < 0 || s.Index >= s.Count:
		return s, fmt.Errorf("%s gives the shard %d, and there are only 0 to %d", s.From, s.Index, s.Count-1)
	}
	return s, nil
}
