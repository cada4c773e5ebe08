// Package manpage makes the manual page, wavetank(1), from the help of the commands.
package manpage

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/host/buildinfo"
)

const environment = "Each flag that describes the device is also a variable: " +
	`--gpu is WAVETANK_GPU, and so on. The flag wins.

  WAVETANK_COMPILER  the default of --compiler
  WAVETANK_CFLAGS    options for a PROGRAM that is source
  WAVETANK_CACHE     the folder for compiled and translated code, or off
  ROCM_PATH          where to look for ROCm first`

// Write puts the help of all commands on one page. Cobra's own generator makes
// a page for each, and takes their text for Markdown, which ruins its tables.
func Write(w io.Writer, root *cobra.Command) {
	release := "wavetank " + buildinfo.Module().Version
	fmt.Fprintf(w, ".TH WAVETANK 1 %q %q \"Wavetank\"\n.nh\n.ad l\n", buildinfo.Date(), release)
	fmt.Fprintf(w, ".SH NAME\nwavetank \\- %s\n", roff(root.Short))
	fmt.Fprintln(w, ".SH SYNOPSIS\n.B wavetank\n.I COMMAND\n[flags] [ARG...]")
	fmt.Fprintln(w, ".SH DESCRIPTION")
	writeParagraphs(w, root.Long)
	writeVerbatim(w, root.Example)
	fmt.Fprintln(w, ".SH COMMANDS")
	writeCommands(w, root)
	fmt.Fprintln(w, ".SH ENVIRONMENT")
	writeParagraphs(w, environment)
	fmt.Fprintln(w, ".SH SEE ALSO")
	writeParagraphs(w, "The full manual and some examples are in share/doc/wavetank, under the prefix of this command.")
}

func writeCommands(w io.Writer, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() || cmd.Name() == "completion" { // make install has done its work
			continue
		}
		fmt.Fprintf(w, ".SS %s\n", roff(cmd.UseLine()))
		if cmd.Long == "" {
			cmd.Long = cmd.Short + "."
		}
		writeParagraphs(w, cmd.Long)
		writeVerbatim(w, cmd.Example)
		cmd.NonInheritedFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				writeFlag(w, f)
			}
		})
		writeCommands(w, cmd)
	}
}

func writeFlag(w io.Writer, f *pflag.Flag) {
	value, usage := pflag.UnquoteUsage(f)
	names := "--" + f.Name
	if f.Shorthand != "" {
		names = "-" + f.Shorthand + ", " + names
	}
	if f.Value.Type() != "bool" && strings.Trim(f.DefValue, "0[]") != "" {
		usage += fmt.Sprintf(" (default: %s)", f.DefValue)
	}
	fmt.Fprintf(w, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(value), roff(usage))
}

// writeParagraphs keeps the lines of those that have indented ones.
func writeParagraphs(w io.Writer, text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			writeVerbatim(w, paragraph)
		} else {
			fmt.Fprintf(w, ".PP\n%s\n", roff(paragraph))
		}
	}
}

func writeVerbatim(w io.Writer, text string) { fmt.Fprintf(w, ".PP\n.nf\n%s\n.fi\n", roff(text)) }

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "\n.", "\n\\&.")

// roff keeps text from being taken for requests, or its dashes and quotes for typography.
func roff(text string) string { return roffEscapes.Replace("\n" + text)[1:] }
