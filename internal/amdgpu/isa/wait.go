package isa

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// A Count is how many operations of one kind may still be pending after a wait.
type Count struct {
	Name           string
	Pending, Limit uint16 // at the limit it waits for nothing
}

// Counters decodes the immediate of s_waitcnt into vmcnt, expcnt and lgkmcnt.
func (in *Inst) Counters() []Count {
	imm := in.Imm
	if in.gpu().Generation == target.GFX9 {
		return []Count{{"vmcnt", imm&0xf | imm>>14<<4, 63}, {"expcnt", imm >> 4 & 7, 7}, {"lgkmcnt", imm >> 8 & 0xf, 15}}
	}
	return []Count{{"vmcnt", imm >> 10, 63}, {"expcnt", imm & 7, 7}, {"lgkmcnt", imm >> 4 & 63, 63}}
}

// awaitedText prints the counters that are waited for, or all if there are none.
func awaitedText(counts []Count) string {
	var all, awaited []string
	for _, c := range counts {
		text := fmt.Sprintf("%s(%d)", c.Name, c.Pending)
		all = append(all, text)
		if c.Pending < c.Limit {
			awaited = append(awaited, text)
		}
	}
	if awaited == nil {
		awaited = all
	}
	return strings.Join(awaited, " ")
}

// dependenciesText prints the immediate of s_waitcnt_depctr, or of s_wait_alu.
func dependenciesText(imm uint16) string {
	const unused = 0x60
	if imm&unused != 0 {
		return hexText(uint32(imm))
	}
	of := func(name string, at, limit uint16) Count { return Count{"depctr_" + name, imm >> at & limit, limit} }
	return awaitedText([]Count{
		of("hold_cnt", 7, 1), of("sa_sdst", 0, 1), of("va_vdst", 12, 15), of("va_sdst", 9, 7),
		of("va_ssrc", 8, 1), of("va_vcc", 1, 1), of("vm_vsrc", 2, 7),
	})
}

var (
	delayCauses = []string{
		1: "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3",
		"FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
	}
	delaySkips = []string{1: "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"}
)

// delaysText prints the immediate of s_delay_alu.
func delaysText(imm uint16) string {
	var parts []string
	add := func(field string, n uint16, names []string) {
		if int(n) >= len(names) {
			parts = append(parts, fmt.Sprintf("%s(/* invalid %s value */)", field, strings.TrimRight(field, "01")))
		} else if n != 0 {
			parts = append(parts, field+"("+names[n]+")")
		}
	}
	add("instid0", imm&15, delayCauses)
	add("instskip", imm>>4&7, delaySkips)
	add("instid1", imm>>7&15, delayCauses)
	if parts == nil {
		return "0"
	}
	return strings.Join(parts, " | ")
}
