package manpage

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestThePageHasTheVisibleCommandsAndFlags(t *testing.T) {
	nothing := func(*cobra.Command, []string) {}
	run := &cobra.Command{Use: "run", Long: "Run a program's\n.hip file.", Example: "  tool run -n 2", Run: nothing}
	run.Flags().IntP("count", "n", 3, "`COUNT` of runs")
	run.Flags().Bool("secret", false, "")
	run.Flags().Lookup("secret").Hidden = true
	root := &cobra.Command{Use: "tool"}
	root.AddCommand(run, &cobra.Command{Use: "secret", Hidden: true, Run: nothing})

	var page strings.Builder
	Write(&page, root)
	const want = `.SH COMMANDS
.SS tool run [flags]
.PP
Run a program\(aqs
\&.hip file.
.PP
.nf
  tool run \-n 2
.fi
.TP
\fB\-n, \-\-count\fR \fICOUNT\fR
COUNT of runs (default: 3)
.SH ENVIRONMENT
`
	if !strings.Contains(page.String(), want) {
		t.Errorf("the page is\n%s", &page)
	}
}
