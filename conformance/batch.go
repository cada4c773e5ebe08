package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A batch follows one process through some cases.
type batch struct {
	*job
	cases    []testCase
	wanted   map[string]bool
	verdicts map[string]result
	running  string   // the case that has begun, if that is known
	idle     bool     // it has said that it skips its work
	said     []string // by Wavetank, since the last verdict
}

// runBatch returns the results of those cases that the process came to. For a single case, there is one.
func (j *job) runBatch(ctx context.Context, cases []testCase) ([]result, error) {
	b := &batch{job: j, cases: cases, wanted: map[string]bool{}, verdicts: map[string]result{}}
	var names []string
	for _, c := range cases {
		names = append(names, c.name)
		b.wanted[c.name] = true
	}
	process, kill := context.WithCancel(ctx)
	defer kill()
	cmd := j.command(process, cases[0].program, j.suite.framework.args(names))
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog := time.AfterFunc(j.startLimit(), kill)
	abandoned := b.follow(io.TeeReader(output, j.log), watchdog)
	timedOut := !watchdog.Stop()
	if abandoned {
		kill()
	}
	ending := cmd.Wait()
	j.addWork()
	if ctx.Err() == nil && !abandoned {
		b.conclude(ending, timedOut)
	}
	return b.results(), ctx.Err()
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// follow reads the output to its end. It abandons the process after a fault, which HIP would blame each later case for.
func (b *batch) follow(output io.Reader, watchdog *time.Timer) (abandoned bool) {
	const longestLine = 64 << 20
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, longestLine)
	lines.Split(splitLines)
	for lines.Scan() {
		line := colours.ReplaceAllString(lines.Text(), "")
		if _, message, ours := strings.Cut(line, "wavetank: "); ours {
			b.said = append(b.said, message)
		}
		b.idle = b.idle || b.suite.skipMark != "" && strings.Contains(line, b.suite.skipMark)
		name, v := b.suite.framework.read(line)
		if name == "" && v != none {
			name = b.cases[0].name
		}
		if !b.wanted[name] {
			continue
		}
		watchdog.Reset(b.limit)
		b.running = name
		if v == none {
			continue
		}
		faulted := v == failed && len(b.said) > 0
		b.judge(name, v, "")
		if faulted {
			return true
		}
	}
	return false
}

// splitLines also ends one at a return, and at the dots after which a program pauses for a case.
func splitLines(data []byte, atEnd bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		return end + 1, data[:end], nil
	}
	if len(data) > 0 && (atEnd || bytes.HasSuffix(data, []byte("..."))) {
		return len(data), data, nil
	}
	return 0, nil, nil
}

var lacksACall = regexp.MustCompile(`^hsa_\w+ is not supported`)

func (b *batch) judge(name string, v verdict, reason string) {
	if v == passed && b.idle {
		v = skipped
	}
	if v != failed {
		b.messages = append(b.messages, b.said...)
	} else if i := slices.IndexFunc(b.said, lacksACall.MatchString); i >= 0 {
		v, reason = unsupported, b.said[i]
	} else if len(b.said) > 0 {
		reason = b.said[0]
	}
	for part, lack := range b.suite.lacks {
		if v == failed && strings.Contains(name, part) {
			v, reason = unsupported, lack
		}
	}
	if v > b.verdicts[name].verdict {
		b.verdicts[name] = result{testCase{b.cases[0].program, name}, v, reason}
	}
	b.running = ""
	b.idle = false
	b.said = nil
}

// conclude blames a case for the way in which the process ended, unless its verdicts explain that.
func (b *batch) conclude(ending error, timedOut bool) {
	results := b.results()
	culprit := b.running
	if len(b.cases) == 1 || len(results) == len(b.cases) {
		culprit = cmp.Or(culprit, b.cases[len(b.cases)-1].name)
	}
	someDidNotPass := slices.ContainsFunc(results, func(r result) bool { return r.verdict > passed })
	explained := someDidNotPass && len(results) == len(b.cases)
	switch {
	case culprit == "" || explained:
	case timedOut:
		b.judge(culprit, unfinished, "")
	case ending != nil:
		b.judge(culprit, failed, fmt.Sprint("the program ended with ", ending))
	case b.verdicts[culprit].verdict == none:
		b.judge(culprit, failed, "the program ended without a verdict")
	}
	b.messages = append(b.messages, b.said...)
}

func (b *batch) results() (results []result) {
	for _, c := range b.cases {
		if r, ok := b.verdicts[c.name]; ok {
			results = append(results, r)
		}
	}
	return results
}
