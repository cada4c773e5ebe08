package rank_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/rank/net"
	"github.com/wavetank/wavetank/internal/testenv"
)

func FuzzModel(f *testing.F) {
	const solver = "plus"
	files := modelFiles(f, solver)
	deep, err := net.NewTower(rand.New(rand.NewPCG(1, 2)), 2, 2, 1, 2).Format(net.Zeros(1, 2))
	testenv.Check(f, err)
	f.Add(files[solver+metadataFile].Data, files[solver+problemFile].Data)
	f.Add(files[solver+metadataFile].Data, deep)
	f.Fuzz(func(t *testing.T, metadata, network []byte) {
		files[solver+metadataFile] = &fstest.MapFile{Data: metadata}
		files[solver+problemFile] = &fstest.MapFile{Data: network}
		testenv.Frugally(t, func() {
			_, err := rank.Folder{Name: "models", Files: files}.Load(solver, schema)
			if err != nil && !strings.HasPrefix(err.Error(), "models/"+solver) {
				t.Fatalf("the error names no file: %v", err)
			}
			// A model takes only the network whose digest it holds, so others are tried alone.
			if n, _, err := net.Parse(network); err == nil && n.Apply(net.Zeros(2, n.Inputs())).Len() != 2 {
				t.Fatal("two rows give another number")
			}
		})
	})
}
