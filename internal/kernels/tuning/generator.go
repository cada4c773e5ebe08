package tuning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// A Generator draws problems of the kinds that programs have, as lines for the command of each solver.
type Generator struct{ *rand.Rand }

func oneOf[T any](g Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// size is as likely in each octave. Half are round numbers.
func (g Generator) size(least, greatest float64) int {
	n := least * math.Pow(greatest/least, g.Float64())
	if unit := math.Exp2(math.Floor(math.Log2(n)) - 1); g.IntN(2) == 0 {
		n = math.Round(n/unit) * unit
	}
	return int(n)
}

// GEMM returns the arguments for a product of a precision, such as "f16".
func (g Generator) GEMM(precision string) []string {
	in, out := strings.Replace(precision, "fp8", "f8", 1), precision
	if wider, ok := map[string]string{"fp8": "f16", "i8": "i32"}[precision]; ok {
		out = wider
	}
	sum := map[string]string{"f64": "f64", "i32": "i32"}[out]
	if sum == "" {
		sum = "f32"
	}
	m, n, k := g.size(8, 2048), g.size(8, 2048), g.size(8, 4096)
	batch := oneOf(g, 1, 1, 1, g.size(2, 32))
	transA, transB := oneOf(g, "N", "T"), oneOf(g, "N", "T")
	line := fmt.Sprintf("-m %d -n %d -k %d --batch_count %d --transA %s --transB %s", m, n, k, batch, transA, transB)
	line += fmt.Sprintf(" --a_type %s_r --b_type %[1]s_r --c_type %s_r --d_type %[2]s_r", in, out)
	line += fmt.Sprintf(" --compute_type %s_r", sum)
	return strings.Fields(line)
}

// Conv returns the arguments for one direction of a convolution.
func (g Generator) Conv(precision string) []string {
	channels := oneOf(g, 3, g.size(4, 1024), g.size(16, 1024), g.size(16, 1024))
	filters := g.size(8, 1024)
	groups := 1
	switch g.IntN(8) {
	case 0:
		groups = g.size(8, 128)
		channels, filters = groups, groups
	case 1:
		groups = g.size(2, 32)
		channels, filters = groups*g.size(2, 64), groups*g.size(2, 64)
	}
	filter := oneOf(g, 1, 1, 1, 3, 3, 3, 5, 7)
	stride := oneOf(g, 1, 1, 1, 2)
	dilation := oneOf(g, 1, 1, 1, 1, 1, 2)
	side := g.size(5, 230)
	pad := oneOf(g, 0, 1, 1, 1) * dilation * (filter / 2)
	direction := oneOf(g, 1, 2, 4)
	batch := oneOf(g, 1, g.size(1, 16))

	command := map[string]string{"f32": "conv", "f16": "convfp16", "bf16": "convbfp16"}[precision]
	line := fmt.Sprintf("%s -F %d -n %d -c %d -k %d -g %d", command, direction, batch, channels, filters, groups)
	line += fmt.Sprintf(" -H %d -W %[1]d -y %d -x %[2]d -p %d -q %[3]d -u %d -v %[4]d -l %d -j %[5]d",
		side, filter, pad, stride, dilation)
	space := "HW"
	if g.IntN(6) == 0 {
		line += fmt.Sprintf(" --spatial_dim 3 --in_d %d --fil_d 3 --pad_d 1", g.size(2, 16))
		space = "DHW"
	}
	return strings.Fields(line + fmt.Sprintf(" -I %s -f %[1]s -O %[1]s", oneOf(g, "NC"+space, "N"+space+"C")))
}
