package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/kernels/tile"
)

func newRankShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show conv|gemm [flags]",
		Short: "List a problem's candidates with their scores",
		Long: `List the candidates for a line of 'wavetank conv' or 'wavetank gemm', from the highest score down.
A difference of 0.1 predicts about 10% in emulator time. A star marks the one that the library takes.`,
		Example: `  wavetank rank show conv convfp16 -n 1 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -F 1
  wavetank rank show gemm -r f32_r -m 64 -n 64 -k 4096`,
	}
	var library libraryFlags
	onLines(cmd, &library, func(o *order[rankedJob], b *bench) error {
		chooser := tile.NewChooser(library.models, library.plain, library.log())
		return o.each(func(j rankedJob) error {
			subjects, err := j.subjects(b)
			for i := 0; err == nil && i < len(subjects); i++ {
				err = subjects[i].show(cmd.OutOrStdout(), chooser)
			}
			return err
		})
	})
	return cmd
}

func (s subject) show(w io.Writer, chooser *tile.Chooser) error {
	choices, err := chooser.Rank(s.Family, s.Work, s.CUs)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s on %v: %v\n  %7s  %5s  %7s  %s\n", s.title, s.GPU, s.Work, "SCORE", "INDEX", "SPLIT-K", "NAME")
	taken := s.Family.Prefer(choices)[0]
	for _, c := range choices {
		fmt.Fprintf(w, "%c %7.3f  %5d  %7d  %s\n", " *"[bit(c == taken)], c.Score, c.Kernel, c.SplitK, s.Family.Name(c))
	}
	return nil
}
