package trial

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wavetank/wavetank/blas"
)

// Choice is the solutions that arguments ask for.
type Choice struct {
	Solutions []blas.Solution
	Total     int // that the library has
	// Foreign says that no suitable solution has the index that was asked for, so that the heuristic has chosen.
	Foreign bool

	workspace int // the most that one takes
}

func (t *Trial) choose() error {
	p := t.problem()
	args := &t.args
	all, err := t.rig.Library.Solutions(p)
	if err != nil {
		return err
	}
	t.Total = len(all)
	wanted := args.Requested
	if args.Method == ByIndex {
		wanted = 1
		if i := slices.IndexFunc(all, func(s blas.Solution) bool { return s.Index == args.Index }); i > 0 {
			all = slices.Concat(all[i:i+1], all[:i], all[i+1:])
		}
	}
	for _, s := range all {
		if len(t.Solutions) == wanted {
			break
		}
		s.SplitK, s.Band = cmp.Or(args.SplitK, s.SplitK), args.Band
		// The library refuses a split to the kernels that have none.
		workspace, err := t.rig.Library.Workspace(p, s)
		if err == nil && (args.Workspace == 0 || workspace <= args.Workspace) {
			t.Solutions = append(t.Solutions, s)
			t.workspace = max(t.workspace, workspace)
		}
	}
	if t.Solutions == nil {
		return errors.New("no solution is left: ask for at least one, allow more workspace, or leave out the split")
	}
	t.Foreign = args.Method == ByIndex && args.Index >= 0 && t.Solutions[0].Index != args.Index
	return nil
}
