package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"
)

// comgrProtocol numbers the flags below. Package compile, which gives them, may be of another release.
const comgrProtocol = 1

// A comgrJob is one action of COMGR, from files to a file.
type comgrJob struct {
	protocol                       int
	library, action, language, isa string
	inputs, options                []string
	output                         string
}

// newCOMGRCommand returns the only code that loads COMGR, whose LLVM ends the process on an option that it dislikes.
func newCOMGRCommand() *cobra.Command {
	var job comgrJob
	cmd := &cobra.Command{
		Use:    "comgr [flags] [-- OPTION...]",
		Short:  "Run one action of a COMGR library, for 'wavetank cc'",
		Hidden: true,
		RunE: func(cmd *cobra.Command, options []string) error {
			job.options = options
			if err := job.run(cmd.OutOrStdout()); err != nil {
				fmt.Fprintln(os.Stderr, err) // bare, since the parent quotes it
				return exitWith(1, nil)
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&job.protocol, "protocol", 0, "the version of these flags")
	cmd.Flags().StringVar(&job.library, "library", "", "the library's path")
	cmd.Flags().StringVar(&job.action, "action", "", "what to do")
	cmd.Flags().StringVar(&job.language, "language", "", "of the inputs, if they are to be preprocessed")
	cmd.Flags().StringVar(&job.isa, "isa", "", "the target's full name")
	cmd.Flags().StringArrayVar(&job.inputs, "input", nil, "a file to read")
	cmd.Flags().StringVar(&job.output, "output", "", "the file to write")
	return cmd
}

// A comgrAction holds values of amd_comgr.h, whose version 3 renumbered the actions and the languages.
type comgrAction struct {
	number        map[uintptr]uintptr // by the library's major version
	input, output comgrKind
}

type comgrKind uintptr

const (
	kindSource      comgrKind = 1
	kindLog         comgrKind = 5
	kindBitcode     comgrKind = 6
	kindRelocatable comgrKind = 7
	kindExecutable  comgrKind = 8
)

func numbered(in2, in3 uintptr) map[uintptr]uintptr { return map[uintptr]uintptr{2: in2, 3: in3} }

var (
	comgrActions = map[string]comgrAction{
		"preprocess":       {numbered(0, 0), kindSource, kindSource},
		"compile":          {numbered(2, 2), kindSource, kindBitcode},
		"compile-with-lib": {numbered(15, 12), kindSource, kindBitcode},
		"merge":            {numbered(4, 3), kindBitcode, kindBitcode},
		"generate":         {numbered(6, 4), kindBitcode, kindRelocatable},
		"assemble":         {numbered(10, 8), kindSource, kindRelocatable},
		"link":             {numbered(9, 7), kindRelocatable, kindExecutable},
	}
	comgrLanguages = map[string]map[uintptr]uintptr{"": numbered(0, 0), "cl": numbered(2, 2), "hip": numbered(4, 3)}
)

func (j comgrJob) run(out io.Writer) error {
	if j.protocol != comgrProtocol {
		return errors.New("this wavetank command and the program that started it are of different releases: update the older, or use clang")
	}
	runtime.LockOSThread()
	library, err := loadCOMGR(j.library)
	if err != nil {
		return err
	}
	if j.action == "version" {
		fmt.Fprintf(out, "COMGR %d.%d\n", library.major, library.minor)
		return nil
	}
	return j.act(out, library)
}

// act carries out the job's action. The library's log is printed, or is the error.
func (j comgrJob) act(out io.Writer, c *comgr) error {
	action, language := comgrActions[j.action], comgrLanguages[j.language]
	if action.number == nil || language == nil {
		return fmt.Errorf("unknown action %q or language %q", j.action, j.language)
	}
	inputs := c.newSet()
	for _, path := range j.inputs {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		c.add(inputs, action.input, filepath.Base(path), data)
	}
	info, results := c.newInfo(j.isa, language[c.major], j.options), c.newSet()
	succeeded := c.do(action.number[c.major], info, inputs, results)
	log := bytes.Join(c.contents(results, kindLog), nil)
	outputs := c.contents(results, action.output)
	switch {
	case c.err != nil:
		return c.err
	case !succeeded && len(log) > 0:
		return errors.New(string(log))
	case !succeeded || len(outputs) != 1:
		return fmt.Errorf("COMGR could not %s", j.action)
	}
	fmt.Fprintf(out, "%s", log)
	return os.WriteFile(j.output, outputs[0], 0o666)
}
