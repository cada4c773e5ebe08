package ranking

import (
	"fmt"
	"io"

	"github.com/wavetank/wavetank/internal/kernels/tile"
)

// Show lists the candidates for each problem, from the highest score down, and marks the one that the library takes.
func (b *Bench) Show(w io.Writer) error {
	chooser := b.config.Chooser()
	return b.request.Each(func(j job) error {
		problems, err := j.problems(b)
		if err != nil {
			return err
		}
		for _, p := range problems {
			if err := p.show(w, chooser); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p problem) show(w io.Writer, chooser *tile.Chooser) error {
	choices, err := chooser.Rank(p.Family, p.Work, p.CUs)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s on %v: %v\n", p.title, p.GPU, p.Work)
	fmt.Fprintf(w, "  %7s  %5s  %7s  %s\n", "SCORE", "INDEX", "SPLIT-K", "NAME")
	taken := p.Family.Prefer(choices)[0]
	for _, c := range choices {
		mark := ' '
		if c == taken {
			mark = '*'
		}
		fmt.Fprintf(w, "%c %7.3f  %5d  %7d  %s\n", mark, c.Score, c.Kernel, c.SplitK, p.Family.Name(c))
	}
	return nil
}
