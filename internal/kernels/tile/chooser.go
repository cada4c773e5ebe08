package tile

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/kernels/rank"
)

//go:generate go run ../../../cmd/wavetank rank train --output models ../tuning/measurements

//go:embed models
var models embed.FS

// measuredOn reports whether the embedded models know a GPU.
func measuredOn(gpu *target.GPU) bool { return gpu.Generation == target.GFX9 }

// NewRanker returns one with the models in a folder, or with the embedded ones if its name is empty.
func NewRanker(dir string) *rank.Ranker {
	folder := rank.Folder{Name: dir, Files: os.DirFS(dir)}
	if dir == "" {
		folder.Name = "(embedded)"
		folder.Files, _ = fs.Sub(models, "models") // the name is valid
	}
	return rank.New(func(solver string) (*rank.Model, error) { return folder.Load(solver, Schema) })
}

// sharedRanker lets all libraries of a process that use the embedded models share their caches.
var sharedRanker = sync.OnceValue(func() *rank.Ranker { return NewRanker("") })

// A Chooser orders kernels. It is safe for concurrent use.
type Chooser struct {
	ranker *rank.Ranker // nil for the plain rule
	log    *slog.Logger
	warned sync.Map // has the text of each reason for falling back
}

// NewChooser takes the fields of a library's Config.
func NewChooser(models string, plainRule bool, log *slog.Logger) *Chooser {
	c := &Chooser{log: cmp.Or(log, slog.Default())}
	switch {
	case plainRule:
	case models == "":
		c.ranker = sharedRanker()
	default:
		c.ranker = NewRanker(models)
	}
	return c
}

// Rank returns the candidates by their scores.
// Without a usable model it returns the reason, and the plain rule's order.
func (c *Chooser) Rank(f *Family, w Work, cus int) ([]rank.Choice, error) {
	if c.ranker == nil || c.ranker == sharedRanker() && !measuredOn(f.gpu) {
		return f.ByRule(w, cus), nil
	}
	choices, counts, err := c.ranker.Rank(f.Request(w))
	if err != nil {
		return f.ByRule(w, cus), err
	}
	if c.log.Enabled(context.Background(), slog.LevelDebug) {
		all := c.ranker.Counts()
		c.log.Debug(fmt.Sprintf("%s on %v: %v", f.solver, f.gpu, counts),
			"result_hits", all.ResultHits, "result_misses", all.ResultMisses,
			"kernel_hits", all.KernelHits, "kernel_misses", all.KernelMisses)
	}
	return choices, nil
}

// Choose returns the candidates in the order in which a library takes them.
func (c *Chooser) Choose(f *Family, w Work, cus int) []rank.Choice {
	choices, err := c.Rank(f, w, cus)
	if err != nil {
		_, said := c.warned.LoadOrStore(err.Error(), true)
		if !said {
			c.log.Warn("a plain rule chooses the kernels, for want of a usable model: " + err.Error())
		}
	}
	return f.Prefer(choices)
}
