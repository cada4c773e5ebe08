package tuning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// Dice draw problems of the kinds that programs have, as lines for the command of each solver.
type Dice struct{ *rand.Rand }

func oneOf[T any](d Dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// size is as likely in each octave. Half are round numbers.
func (d Dice) size(least, greatest float64) int {
	n := least * math.Pow(greatest/least, d.Float64())
	if unit := math.Exp2(math.Floor(math.Log2(n)) - 1); d.IntN(2) == 0 {
		n = math.Round(n/unit) * unit
	}
	return int(n)
}

// GEMM returns the arguments for a product of a precision, such as "f16".
func (d Dice) GEMM(precision string) []string {
	in, out := strings.Replace(precision, "fp8", "f8", 1), precision
	if wider, ok := map[string]string{"fp8": "f16", "i8": "i32"}[precision]; ok {
		out = wider
	}
	sum := map[string]string{"f64": "f64", "i32": "i32"}[out]
	if sum == "" {
		sum = "f32"
	}
	return strings.Fields(fmt.Sprintf("-m %d -n %d -k %d --batch_count %d --transA %s --transB %s --a_type %s_r --b_type %[7]s_r --c_type %s_r --d_type %[8]s_r --compute_type %s_r",
		d.size(8, 2048), d.size(8, 2048), d.size(8, 4096), oneOf(d, 1, 1, 1, d.size(2, 32)), oneOf(d, "N", "T"), oneOf(d, "N", "T"), in, out, sum))
}

// Conv returns the arguments for one direction of a convolution.
func (d Dice) Conv(precision string) []string {
	channels, filters, groups := oneOf(d, 3, d.size(4, 1024), d.size(16, 1024), d.size(16, 1024)), d.size(8, 1024), 1
	switch d.IntN(8) {
	case 0:
		groups = d.size(8, 128)
		channels, filters = groups, groups
	case 1:
		groups = d.size(2, 32)
		channels, filters = groups*d.size(2, 64), groups*d.size(2, 64)
	}
	filter, stride, dilation := oneOf(d, 1, 1, 1, 3, 3, 3, 5, 7), oneOf(d, 1, 1, 1, 2), oneOf(d, 1, 1, 1, 1, 1, 2)
	side, pad, space := d.size(5, 230), oneOf(d, 0, 1, 1, 1)*dilation*(filter/2), "HW"
	line := fmt.Sprintf("%s -F %d -n %d -c %d -k %d -g %d -H %d -W %[7]d -y %d -x %[8]d -p %d -q %[9]d -u %d -v %[10]d -l %d -j %[11]d",
		map[string]string{"f32": "conv", "f16": "convfp16", "bf16": "convbfp16"}[precision],
		oneOf(d, 1, 2, 4), oneOf(d, 1, d.size(1, 16)), channels, filters, groups, side, filter, pad, stride, dilation)
	if d.IntN(6) == 0 {
		line, space = line+fmt.Sprintf(" --spatial_dim 3 --in_d %d --fil_d 3 --pad_d 1", d.size(2, 16)), "DHW"
	}
	return strings.Fields(line + fmt.Sprintf(" -I %s -f %[1]s -O %[1]s", oneOf(d, "NC"+space, "N"+space+"C")))
}
