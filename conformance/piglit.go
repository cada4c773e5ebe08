package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const piglitFolder = libraries + "piglit/"

// piglitKernels is piglit's cl-program-tester, which builds and runs the OpenCL kernels of one file.
type piglitKernels struct{ piglitCalls }

func (piglitKernels) list(func(...string) (string, error)) (names []string, err error) {
	for _, folder := range []string{"tests/cl/program/*/", "generated_tests/cl/"} {
		for _, pattern := range []string{"*", "*/*", "*/*/*"} {
			paths, _ := filepath.Glob(piglitFolder + folder + pattern) // the patterns are ours
			for _, path := range paths {
				if slices.Contains([]string{".cl", ".program_test"}, filepath.Ext(path)) {
					names = append(names, strings.TrimPrefix(path, piglitFolder))
				}
			}
		}
	}
	return names, nil
}

var aboutImages = regexp.MustCompile(`/(image|sampler)[^/]*$`)

// group gives each of the few files about images one of its own, so that every sample has them.
func (piglitKernels) group(name string) string {
	if aboutImages.MatchString(name) {
		return name
	}
	return filepath.Dir(name)
}

func (piglitKernels) args(names []string) []string { return []string{piglitFolder + names[0]} }

// piglitCalls is piglit's other OpenCL programs, each of which is one case.
type piglitCalls struct{}

func (piglitCalls) list(func(...string) (string, error)) ([]string, error) {
	return []string{"all"}, nil
}

func (piglitCalls) group(string) string { return "" }

func (piglitCalls) args([]string) []string { return nil }

var (
	piglitLine = regexp.MustCompile(`^PIGLIT: \{"result": "(\w+)"`)
	// A warning is about behaviour that OpenCL allows.
	piglitVerdicts = map[string]verdict{"pass": passed, "warn": passed, "skip": skipped, "fail": failed}
)

func (piglitCalls) read(line string) (string, verdict) {
	match := piglitLine.FindStringSubmatch(line)
	if match == nil {
		return "", none
	}
	return "", piglitVerdicts[match[1]]
}
