package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/ranking"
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
	onLines(cmd, func(b *ranking.Bench) error { return b.Show(cmd.OutOrStdout()) })
	return cmd
}
