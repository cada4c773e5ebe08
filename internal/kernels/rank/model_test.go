package rank_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/rank/net"
)

var (
	schema = rank.Schema{Problem: []string{"p", "q"}, Kernel: []string{"x", "y"}}
	signs  = map[string]float32{"plus": 1, "minus": -1}
)

const (
	metadataFile = "_metadata.tn.model"
	problemFile  = "_input_encoder.tn.model"
	kernelFile   = "_kernel_config_encoder.tn.model"
)

// linear returns a network of one dense layer, and its digest.
func linear(t testing.TB, weights, bias []float32) (*fstest.MapFile, string) {
	stored := func(values []float32) string {
		data, _ := binary.Append(nil, binary.LittleEndian, values)
		return base64.StdEncoding.EncodeToString(data)
	}
	text := fmt.Appendf(nil, `{"architecture": {"config": {
		"input_layers": [["in", 0, 0]], "output_layers": [["out", 0, 0]], "layers": [
		{"class_name": "InputLayer", "name": "in"},
		{"class_name": "Dense", "name": "out", "config": {"units": %d}, "inbound_nodes": [[["in", 0, 0, {}]]]}]}},
		"input_shapes": [[%d]], "output_shapes": [[%[1]d]], "trainable_params": {"out": {"weights": [%[3]q], "bias": [%q]}}}`,
		len(bias), len(weights)/len(bias), stored(weights), stored(bias))
	n, _, err := net.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return &fstest.MapFile{Data: text}, n.Digest()
}

// modelFiles returns a model whose score is p*x*sign + q*(y - log2(split)).
// Its layers undo the scaling of the features.
func modelFiles(t testing.TB, solver string) fstest.MapFS {
	sign := signs[solver]
	problem, problemDigest := linear(t, []float32{1, 0, 0, 1}, []float32{1, 1})
	kernel, kernelDigest := linear(t, []float32{sign, 0, 0, 1, 0, -2}, []float32{sign, -1})
	metadata := fmt.Appendf(nil, `{"version": 1, "solver": %q, "architectures": ["one", "two"], "precisions": ["f32"],
		"input_encoder": {"digest": %q, "features": [
			{"name": "p", "least": 0, "greatest": 2}, {"name": "q", "least": 0, "greatest": 2}]},
		"kernel_config_encoder": {"digest": %q, "features": [
			{"name": "x", "least": 0, "greatest": 2}, {"name": "y", "least": 0, "greatest": 2},
			{"name": "log_split_k", "least": 0, "greatest": 4}]}}`,
		solver, problemDigest, kernelDigest)
	return fstest.MapFS{
		solver + metadataFile: {Data: metadata},
		solver + problemFile:  problem,
		solver + kernelFile:   kernel,
	}
}

func TestABadFileIsNamed(t *testing.T) {
	replace := func(from, to string) func(*fstest.MapFile) {
		return func(f *fstest.MapFile) { f.Data = bytes.Replace(f.Data, []byte(from), []byte(to), 1) }
	}
	cut := func(f *fstest.MapFile) { f.Data = f.Data[:len(f.Data)/2] }
	swap := func(f *fstest.MapFile) { *f = *modelFiles(t, "minus")["minus"+kernelFile] }
	for _, c := range []struct {
		file  string
		spoil func(*fstest.MapFile)
		want  string
	}{
		{metadataFile, nil, "does not exist"},
		{metadataFile, cut, "not the metadata of a model"},
		{metadataFile, replace(`"version": 1`, `"version": 2`), "has version 2"},
		{metadataFile, replace(`"version": 1,`, ``), "has no version"},
		{metadataFile, replace(`"plus"`, `"gemm"`), `for the solver "gemm"`},
		{metadataFile, replace(`"q"`, `"r"`), "its features are not those"},
		{metadataFile, replace(`"least": 0,`, ``), "each with its range"},
		{problemFile, nil, "does not exist"},
		{problemFile, cut, "frugally-deep"},
		{problemFile, replace(`"units": 2`, `"units": 3`), "needs 6 and 3"},
		{problemFile, func(f *fstest.MapFile) { f.Mode = fs.ModeNamedPipe }, "not a file"},
		{kernelFile, func(f *fstest.MapFile) { f.Data = make([]byte, 16<<20+1) }, "up to 16 MiB"},
		{kernelFile, swap, "not the network that plus_metadata.tn.model describes"},
	} {
		files := modelFiles(t, "plus")
		if c.spoil == nil {
			delete(files, "plus"+c.file)
		} else {
			c.spoil(files["plus"+c.file])
		}
		_, err := rank.Folder{Name: "models", Files: files}.Load("plus", schema)
		prefix := "models/plus" + c.file + ": "
		if err == nil || !strings.HasPrefix(err.Error(), prefix) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q of %s", err, c.want, c.file)
		}
	}
}

// In these samples, the fastest kernel is that whose x is nearest to the problem's p.
func TestTrainingLearnsAndRepeats(t *testing.T) {
	kernels, random := []rank.Kernel{kernel(0, 0), kernel(1, 0), kernel(2, 0)}, rand.New(rand.NewPCG(1, 0))
	var samples []rank.Sample
	for range 100 {
		s := rank.Sample{Request: ask(2*random.Float32(), random.Float32(), kernels...).Request}
		for _, k := range kernels {
			s.Times = append(s.Times, time.Duration(1e6*(1+math.Abs(float64(k.Features[0]-s.Problem[0])))))
		}
		samples = append(samples, s)
	}
	train := func(seed uint64) (folder rank.Folder, network []byte) {
		dir := t.TempDir()
		if err := rank.Train(samples, schema, rank.Training{Seed: seed, Steps: 150}, func(int) {}).Save(dir); err != nil {
			t.Fatal(err)
		}
		network, _ = os.ReadFile(filepath.Join(dir, "plus"+problemFile))
		return rank.Folder{Files: os.DirFS(dir)}, network
	}
	folder, first := train(1)
	_, same := train(1)
	if _, other := train(2); !bytes.Equal(first, same) || bytes.Equal(first, other) {
		t.Error("the seed does not decide the model")
	}
	r := rank.New(func(solver string) (*rank.Model, error) { return folder.Load(solver, schema) })
	for p, want := range map[float32]int{0.2: 0, 0.8: 1, 1.2: 1, 1.8: 2, 1000: 2} {
		if got, _, err := r.Rank(ask(p, 0.5, kernels...).Request); err != nil || got[0].Kernel != want {
			t.Errorf("for %v, got %v, %v", p, got, err)
		}
	}
}
