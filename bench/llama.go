package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// llama compares llama.cpp's HIP back end with its CPU back end, each on one thread.
func llama(ctx context.Context, w *workspace, small bool) (trials []trial, err error) {
	formats := []string{"F16", "Q4_0", "Q4_K", "Q6_K", "Q8_0"}
	if small {
		formats = formats[1:2]
	}
	original := w.path("model.gguf")
	if _, err := w.inRoot(ctx, llamaCache, "python3", w.path("launcher", "model.py"), original); err != nil {
		return nil, err
	}
	for _, format := range formats {
		model := w.path(format + ".gguf")
		if _, err := w.inRoot(ctx, llamaCache, "llama-quantize", "--pure", original, model, format); err != nil {
			return nil, err
		}
		program := append(strings.Fields("llama-bench -p 64 -n 16 -t 1 -r 5 -o json -m"), model)
		for _, gpu := range []string{"gfx90a", "gfx1100"} {
			ours, err := w.llamaRates(ctx, w.emulated(gpu, 1, program...))
			if err != nil {
				return nil, err
			}
			theirs, err := w.llamaRates(ctx, slices.Concat(program, []string{"-dev", "none"}))
			if err != nil {
				return nil, err
			}
			trials = append(trials,
				trial{"llama.cpp's prompts on " + gpu + " against the CPU", format, ours.prompt / theirs.prompt},
				trial{"llama.cpp's generation on " + gpu + " against the CPU", format, ours.generation / theirs.generation})
		}
	}
	return trials, nil
}

const llamaCache = "llama-cache"

// tokenRates are in tokens a second.
type tokenRates struct{ prompt, generation float64 }

func (w *workspace) llamaRates(ctx context.Context, line []string) (tokenRates, error) {
	output, err := w.inRoot(ctx, llamaCache, line...)
	if err != nil {
		return tokenRates{}, err
	}
	var tests []struct {
		Samples []float64 `json:"samples_ts"`
		GPU     string    `json:"gpu_info"`
	}
	if err := json.Unmarshal([]byte(output), &tests); err != nil {
		return tokenRates{}, fmt.Errorf("reading the output of llama-bench: %w", err)
	}
	// Where it finds no GPU, llama.cpp takes the CPU without complaint.
	if len(tests) != 2 || line[0] == w.wavetank && tests[0].GPU == "" {
		return tokenRates{}, fmt.Errorf("llama-bench did not run both tests on the device:\n%s", output)
	}
	return tokenRates{median(tests[0].Samples), median(tests[1].Samples)}, nil
}
