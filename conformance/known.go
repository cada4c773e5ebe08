package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// A knownFailure is some cases that fail through no fault of Wavetank's. known.txt describes its own format.
type knownFailure struct {
	suite *suite
	gpus  []*target.GPU
	cases *regexp.Regexp
}

type knownFailures []knownFailure

func (k knownFailures) covers(j *job, c testCase) bool {
	return slices.ContainsFunc(k, func(f knownFailure) bool {
		return f.suite == j.suite && slices.Contains(f.gpus, j.gpu) && f.cases.MatchString(c.String())
	})
}

func parseKnown(text string) (known knownFailures, err error) {
	hasEvidence := false
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			hasEvidence = line != ""
			continue
		}
		f, err := parseKnownFailure(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		} else if !hasEvidence {
			return nil, fmt.Errorf("line %d has no evidence: put that in a comment right above it", i+1)
		}
		known = append(known, f)
	}
	return known, nil
}

func parseKnownFailure(line string) (f knownFailure, err error) {
	fields := strings.Fields(line)
	if len(fields) < 3 {
		return f, fmt.Errorf("%q lacks a suite, GPUs or a pattern", line)
	}
	f.suite, err = lookUpSuite(fields[0])
	if err != nil {
		return f, err
	}
	f.gpus = target.All()
	if fields[1] != "all" {
		f.gpus, err = parseList(fields[1], target.Lookup)
		if err != nil {
			return f, err
		}
	}
	f.cases, err = regexp.Compile(strings.Join(fields[2:], " "))
	return f, err
}
