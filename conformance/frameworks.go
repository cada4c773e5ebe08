package main

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// A framework is the way in which a program lists its cases, runs some, and tells how they went.
type framework interface {
	// list returns the cases, given a way to run the program.
	list(run func(args ...string) (stdout string, err error)) ([]string, error)
	// group names what a case tests.
	group(name string) string
	// args returns the arguments that run some cases.
	args(names []string) []string
	// read returns what a line of output says. The verdict is none if the case has only begun, and the name
	// is empty if the line is about no case. A program that runs one case need not name it.
	read(line string) (name string, v verdict)
}

type googleTest struct{}

func (googleTest) list(run func(...string) (string, error)) (names []string, err error) {
	output, err := run("--gtest_list_tests")
	group := ""
	for line := range strings.Lines(output) {
		text, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  #")
		name, indented := strings.CutPrefix(text, "  ")
		switch {
		case strings.Contains(name, " "): // the program's own words
		case !indented && strings.HasSuffix(name, "."):
			group = name
		case indented && group != "" && !strings.Contains(group+name, "DISABLED_"):
			names = append(names, group+name)
		}
	}
	return names, err
}

var typeNumber = regexp.MustCompile(`/\d+\.`)

// group leaves out the number of a case's type, and its parameters.
func (googleTest) group(name string) string {
	fixture, test, _ := strings.Cut(typeNumber.ReplaceAllString(name, "."), ".")
	test, _, _ = strings.Cut(test, "/")
	return fixture + "." + test
}

// args uses no --gtest_flagfile, since rocBLAS then puts a filter of its own in place of ours.
func (googleTest) args(names []string) []string {
	filter := strings.ReplaceAll(strings.Join(names, ":"), "-", "?") // a dash would start the cases to leave out
	return []string{"--gtest_filter=" + filter}
}

var (
	googleLine     = regexp.MustCompile(`\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^ ,]+\.[^ ,]+)`)
	googleVerdicts = map[string]verdict{"OK": passed, "FAILED": failed, "SKIPPED": skipped}
)

func (googleTest) read(line string) (string, verdict) {
	match := googleLine.FindStringSubmatch(line)
	if match == nil {
		return "", none
	}
	return match[2], googleVerdicts[match[1]]
}

// thrustTest is the framework that rocThrust has from Thrust.
type thrustTest struct{}

func (thrustTest) list(run func(...string) (string, error)) ([]string, error) {
	output, err := run("--list")
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' }), err
}

func (thrustTest) group(string) string { return "" }

func (thrustTest) args(names []string) []string {
	return append([]string{"--verbose"}, names...)
}

var (
	thrustLine     = regexp.MustCompile(`^Running (.+?)\.\.\.|^\[(PASS|FAILURE|KNOWN FAILURE|ERROR)\] +(?:\S+ ms )?(.+)`)
	thrustVerdicts = map[string]verdict{"PASS": passed, "FAILURE": failed, "ERROR": failed, "KNOWN FAILURE": skipped}
)

func (thrustTest) read(line string) (string, verdict) {
	match := thrustLine.FindStringSubmatch(line)
	if match == nil {
		return "", none
	}
	return match[1] + match[3], thrustVerdicts[match[2]]
}

// backendOps is llama.cpp's test-backend-ops, which compares each operation with its back end for the CPU.
type backendOps struct{}

const hipBackEnd = "ROCm0"

func (backendOps) list(run func(...string) (string, error)) (names []string, err error) {
	output, err := run("support", "-b", hipBackEnd, "--output", "csv")
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(output)).ReadAll()
	const operation, parameters, supported = 1, 2, 4
	for _, row := range rows {
		if len(row) > supported && row[supported] == "1" {
			names = append(names, row[operation]+"("+row[parameters]+")")
		}
	}
	return names, err
}

func (backendOps) group(name string) string {
	operation, _, _ := strings.Cut(name, "(")
	return operation
}

func (backendOps) args(names []string) []string {
	return []string{"-b", hipBackEnd, "-o", strings.Join(names, ",")}
}

var (
	backendLine     = regexp.MustCompile(`  (\w+\(.*\)): .*?(OK|FAIL|not supported)`)
	backendVerdicts = map[string]verdict{"OK": passed, "FAIL": failed, "not supported": skipped}
)

func (backendOps) read(line string) (string, verdict) {
	match := backendLine.FindStringSubmatch(line)
	if match == nil {
		return "", none
	}
	return match[1], backendVerdicts[match[2]]
}

// miopenDriver has command lines for cases. It checks each result against the host's.
type miopenDriver struct{}

func (miopenDriver) list(func(...string) (string, error)) (names []string, err error) {
	const input = "-n 2 -c 16 -H 14 -W 14 "
	for operation, variants := range map[string][]string{
		"conv":    {input + "-k 16 -y 3 -x 3 -p 1 -q 1", input + "-k 32 -y 1 -x 1", input + "-k 16 -y 5 -x 5 -u 2 -v 2"},
		"bnorm":   {input + "-m 0 -F 1", input + "-m 1 -F 1", input + "-m 1 -F 2", input + "-m 1 -F 0 -b 1"},
		"pool":    {"-W 2x16x14x14 -m max -y 2 -x 2", "-W 2x16x14x14 -m avg -y 3 -x 3"},
		"softmax": {input + "-a 1 -m 1", input + "-a 2 -m 1"}, // over a whole image, the gradients are too small for fp16
	} {
		for _, variant := range variants {
			names = append(names, operation+" "+variant, operation+"fp16 "+variant)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (miopenDriver) group(name string) string { return strings.Fields(name)[0] }

func (miopenDriver) args(names []string) []string {
	return append(strings.Fields(names[0]), "-V", "1", "-i", "1")
}

var driverPassed, driverFailed = regexp.MustCompile(`(?i)verifies`), regexp.MustCompile(`FAILED`)

func (miopenDriver) read(line string) (string, verdict) {
	switch {
	case driverFailed.MatchString(line):
		return "", failed
	case driverPassed.MatchString(line):
		return "", passed
	}
	return "", none
}
