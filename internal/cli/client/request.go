package client

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/cli/device"
	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/format/commandlog"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/record"
)

// A Job is what one line of a client asks for.
type Job interface {
	// AddFlags defines the client's flags, which fill in the job.
	AddFlags(*pflag.FlagSet)
	// Tidy turns the client's spellings into pflag's.
	Tidy(flags *pflag.FlagSet, args []string) []string
}

// A Request is the jobs that one of our command lines asks for: its own, or one for each line of a log.
type Request[J Job] struct {
	cmd    *cobra.Command
	reader reader
	newJob func() J

	args     []string // ours, without the prefix of a pasted line
	given    J        // by those alone
	log      string
	commands []commandlog.Command // in the log
}

// NewRequest gives --from and a client's flags to a command, which must not parse them itself.
func NewRequest[J Job](cmd *cobra.Command, p Program, newJob func() J) *Request[J] {
	clientFlags := pflag.NewFlagSet("", pflag.ContinueOnError)
	newJob().AddFlags(clientFlags)
	r := &Request[J]{cmd: cmd, reader: reader{p, clientFlags}, newJob: newJob, given: newJob()}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&r.log, "from", "", "take each line of "+p.Name+" in a `LOG`; other flags then apply to all")
	r.given.AddFlags(cmd.Flags())
	return r
}

// OnDevice reads the arguments and the log, and then calls work with the device that they ask for.
func (r *Request[J]) OnDevice(args []string, flags *deviceflags.Flags, work func(*wavetank.Device) error) error {
	if err := r.parseArguments(args); err != nil {
		return usage.Error(r.cmd, err)
	}
	if r.cmd.Flags().Changed("help") {
		return r.cmd.Help()
	}
	s, err := flags.Settings()
	if err == nil && r.cmd.Flags().Changed("from") {
		r.commands, err = r.reader.read(r.log)
	}
	if err != nil {
		return err
	}
	return device.Use(s, []string{r.log}, work)
}

func (r *Request[J]) parseArguments(args []string) (err error) {
	r.args, err = r.reader.unwrap(args, r.cmd.Flags())
	if err != nil {
		return err
	}
	return parseInto(r.given, r.cmd.Flags(), r.args)
}

// Log returns the name of the log that was read, or "".
func (r *Request[J]) Log() string { return r.log }

// Each does all jobs, whatever becomes of some, and sums up those of a log. Its error then ends the command with 1 if
// any failed, or else with 125 if any could not run.
func (r *Request[J]) Each(do func(J) error) error {
	if r.commands == nil {
		return do(r.given)
	}
	t := r.replayAll(do)
	message.Note(fmt.Sprintf("%d commands replayed: %d succeeded, %d failed, %d could not run",
		len(r.commands), t.succeeded, t.failed, t.refused))
	return t.err()
}

// EachQuietly is [Request.Each] without the summary, for a function that only prepares the work.
func (r *Request[J]) EachQuietly(do func(J) error) error {
	if r.commands == nil {
		return do(r.given)
	}
	return r.replayAll(do).err()
}

// A tally counts the lines of a log by their outcomes.
type tally struct{ succeeded, failed, refused int }

func (t tally) err() error {
	switch {
	case t.failed > 0:
		return exit.Differs(nil)
	case t.refused > 0:
		return exit.With(record.StatusFailed, nil)
	}
	return nil
}

func (r *Request[J]) replayAll(do func(J) error) (t tally) {
	for _, command := range r.commands {
		err := r.replay(command, do)
		switch e, decided := errors.AsType[*exit.Error](err); {
		case decided:
			t.failed++
			err = e.Cause
		case err != nil:
			t.refused++
		default:
			t.succeeded++
		}
		if err != nil {
			message.Error(fmt.Errorf("%s: %w", command.Where, err))
		}
	}
	return t
}

func (r *Request[J]) replay(command commandlog.Command, do func(J) error) error {
	if command.Err != nil {
		return command.Err
	}
	j, err := r.Parse(command.Args())
	if err != nil {
		return err
	}
	return device.WithStatus(do(j))
}

// Parse reads one of the client's lines, and then the arguments of our own, which therefore win.
func (r *Request[J]) Parse(line []string) (J, error) {
	j := r.newJob()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	j.AddFlags(flags)
	if err := parseInto(j, flags, line); err != nil {
		return j, err
	}
	// Our own flags have had their effect.
	r.cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if flags.Lookup(f.Name) == nil {
			flags.Func(f.Name, "", func(string) error { return nil })
			flags.Lookup(f.Name).NoOptDefVal = f.NoOptDefVal
		}
	})
	return j, parseInto(j, flags, r.args)
}

func parseInto(j Job, flags *pflag.FlagSet, args []string) error {
	if err := flags.Parse(j.Tidy(flags, args)); err != nil {
		return usage.PlainFlagError(err)
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%q is no flag, and no operation that is supported", flags.Arg(0))
	}
	return nil
}
