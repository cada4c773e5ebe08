// Package comgr is the hidden command 'wavetank comgr': it loads AMD's compiler library, COMGR, and runs one action.
//
// The library's LLVM ends the process on an option that it dislikes. So package compile starts that command for each
// step of a build, and no other code loads the library.
package comgr

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// protocol is the version of the command's flags. Package compile, which gives them, may be of another release.
const protocol = 1

// A Job is one action of COMGR, from files to a file.
type Job struct {
	Protocol        int
	Library         string // its path
	Action          string // "version", or a step of a build such as "compile" or "link"
	Language        string // of the inputs, if they are to be preprocessed
	ISA             string // the target's full name
	Inputs, Options []string
	Output          string
}

// An action holds values of amd_comgr.h, whose version 3 renumbered the actions and the languages.
type action struct {
	number        map[uintptr]uintptr // by the library's major version
	input, output dataKind
}

type dataKind uintptr

const (
	kindSource      dataKind = 1
	kindLog         dataKind = 5
	kindBitcode     dataKind = 6
	kindRelocatable dataKind = 7
	kindExecutable  dataKind = 8
)

func numbered(in2, in3 uintptr) map[uintptr]uintptr { return map[uintptr]uintptr{2: in2, 3: in3} }

var (
	actions = map[string]action{
		"preprocess":       {numbered(0, 0), kindSource, kindSource},
		"compile":          {numbered(2, 2), kindSource, kindBitcode},
		"compile-with-lib": {numbered(15, 12), kindSource, kindBitcode},
		"merge":            {numbered(4, 3), kindBitcode, kindBitcode},
		"generate":         {numbered(6, 4), kindBitcode, kindRelocatable},
		"assemble":         {numbered(10, 8), kindSource, kindRelocatable},
		"link":             {numbered(9, 7), kindRelocatable, kindExecutable},
	}
	languages = map[string]map[uintptr]uintptr{"": numbered(0, 0), "cl": numbered(2, 2), "hip": numbered(4, 3)}
)

// Run carries out the job, and prints what the library logs. The process must end afterwards.
func (j Job) Run(out io.Writer) error {
	if j.Protocol != protocol {
		return errors.New("this wavetank command and the program that started it are of different releases: " +
			"update the older, or use clang")
	}
	runtime.LockOSThread()
	c, err := load(j.Library)
	if err != nil {
		return err
	}
	if j.Action == "version" {
		fmt.Fprintf(out, "COMGR %d.%d\n", c.major, c.minor)
		return nil
	}
	return j.act(out, c)
}

// act carries out the job's action. The library's log is printed, or is the error.
func (j Job) act(out io.Writer, c *library) error {
	action, language := actions[j.Action], languages[j.Language]
	if action.number == nil || language == nil {
		return fmt.Errorf("unknown action %q or language %q", j.Action, j.Language)
	}
	inputs := c.newSet()
	for _, path := range j.Inputs {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		c.add(inputs, action.input, filepath.Base(path), data)
	}
	info := c.newInfo(j.ISA, language[c.major], j.Options)
	results := c.newSet()
	succeeded := c.do(action.number[c.major], info, inputs, results)
	log := bytes.Join(c.contents(results, kindLog), nil)
	outputs := c.contents(results, action.output)
	switch {
	case c.err != nil:
		return c.err
	case !succeeded && len(log) > 0:
		return errors.New(string(log))
	case !succeeded || len(outputs) != 1:
		return fmt.Errorf("COMGR could not %s", j.Action)
	}
	fmt.Fprintf(out, "%s", log)
	return os.WriteFile(j.Output, outputs[0], 0o666)
}
