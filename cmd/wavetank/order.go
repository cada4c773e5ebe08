package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/format/commandlog"
	"github.com/wavetank/wavetank/internal/run/record"
)

// A job is what one command of a client asks for.
type job interface {
	// addFlags defines the client's flags.
	addFlags(*pflag.FlagSet)
	// tidy turns the client's spellings into pflag's.
	tidy(flags *pflag.FlagSet, args []string) []string
}

// An order is the jobs that one of our command lines asks for: its own, or one for each line of a log.
type order[J job] struct {
	cmd    *cobra.Command
	client client
	newJob func() J

	from     string
	given    J
	args     []string
	quiet    bool // its jobs only prepare for the work, so it is too early to sum up
	commands []commandlog.Command
}

// newOrder gives a client's flags to a command, which must not parse them itself.
func newOrder[J job](cmd *cobra.Command, c client, newJob func() J) *order[J] {
	c.flags = pflag.NewFlagSet("", pflag.ContinueOnError)
	newJob().addFlags(c.flags)
	o := &order[J]{cmd: cmd, client: c, newJob: newJob, given: newJob()}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&o.from, "from", "", "take each line of "+c.name+" in a `LOG`; other flags then apply to all")
	o.given.addFlags(cmd.Flags())
	return o
}

// onDevice reads the arguments and the log, and then opens the device that they ask for.
func (o *order[J]) onDevice(args []string, device deviceFlags, use func(*wavetank.Device) error) error {
	flags := o.cmd.Flags()
	var err error
	if o.args, err = o.client.unwrap(args, flags); err == nil {
		err = parseInto(o.given, flags, o.args)
	}
	if err != nil {
		return usageError(o.cmd, err)
	} else if flags.Changed("help") {
		return o.cmd.Help()
	}
	s, err := device.settings()
	if err == nil && flags.Changed("from") {
		o.commands, err = o.client.read(o.from)
	}
	if err != nil {
		return err
	}
	return withDevice(s, []string{o.from}, use)
}

// each does all jobs whatever becomes of some, and ends with 1 if any failed, or else with 125 if any could not run.
func (o *order[J]) each(do func(J) error) error {
	if o.commands == nil {
		return do(o.given)
	}
	var wrong, refused int
	for _, command := range o.commands {
		err := o.replay(command, do)
		if e, ok := errors.AsType[*exitError](err); ok {
			wrong, err = wrong+1, e.cause
		} else if err != nil {
			refused++
		}
		if err != nil {
			complain(fmt.Errorf("%s: %w", command.Where, err))
		}
	}
	if !o.quiet {
		note(fmt.Sprintf("%d commands replayed: %d succeeded, %d failed, %d could not run", len(o.commands), len(o.commands)-wrong-refused, wrong, refused))
	}
	if wrong > 0 {
		return errDiffers
	} else if refused > 0 {
		return exitWith(record.StatusFailed, nil)
	}
	return nil
}

func (o *order[J]) replay(command commandlog.Command, do func(J) error) error {
	if command.Err != nil {
		return command.Err
	}
	j, err := o.parse(command.Args())
	if err != nil {
		return err
	}
	return withStatus(do(j))
}

// parse reads one of the client's lines, and then the arguments of our own, which therefore win.
func (o *order[J]) parse(line []string) (J, error) {
	j, flags := o.newJob(), pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	j.addFlags(flags)
	if err := parseInto(j, flags, line); err != nil {
		return j, err
	}
	// Our own flags have had their effect.
	o.cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if flags.Lookup(f.Name) == nil {
			flags.Func(f.Name, "", func(string) error { return nil })
			flags.Lookup(f.Name).NoOptDefVal = f.NoOptDefVal
		}
	})
	return j, parseInto(j, flags, o.args)
}

func parseInto(j job, flags *pflag.FlagSet, args []string) error {
	if err := flags.Parse(j.tidy(flags, args)); err != nil {
		return plainFlagError(err)
	} else if flags.NArg() > 0 {
		return fmt.Errorf("%q is no flag, and no operation that is supported", flags.Arg(0))
	}
	return nil
}
