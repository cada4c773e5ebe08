package isa

import (
	"slices"
	"strconv"
	"strings"
)

// The formats of typed buffers, by their numbers on CDNA.
var (
	dataFormats = [...]string{
		"INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10",
		"10_10_10_2", "2_10_10_10", "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
	}
	numFormats = [...]string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"}
)

// unifiedFormats has the data and number format of each of RDNA's, which
// numbers in order just the pairs that make sense.
var unifiedFormats = func() (pairs [][2]uint8) {
	fixed, whole, float := []uint8{0, 1, 2, 3, 4, 5}, []uint8{4, 5}, []uint8{7}
	short, long := slices.Concat(fixed, float), slices.Concat(whole, float)
	for data, numbers := range [][]uint8{
		{0}, fixed, short, fixed, long, short, float, float,
		{0, 1, 4, 5}, fixed, fixed, long, short, long, long,
	} {
		for _, num := range numbers {
			pairs = append(pairs, [2]uint8{uint8(data), num})
		}
	}
	return pairs
}()

// SplitFormat returns the data and number format that a unified one stands for. Both are 0 if it is invalid.
func SplitFormat(unified uint8) (data, num uint8) {
	if int(unified) >= len(unifiedFormats) {
		return 0, 0
	}
	return unifiedFormats[unified][0], unifiedFormats[unified][1]
}

// formatText prints the format of a typed buffer access, without its default parts.
func formatText(data, num uint8) string {
	var parts []string
	if data != 1 {
		parts = append(parts, "BUF_DATA_FORMAT_"+dataFormats[data])
	}
	if num != 0 {
		parts = append(parts, "BUF_NUM_FORMAT_"+numFormats[num])
	}
	if parts == nil {
		return ""
	}
	return " format:[" + strings.Join(parts, ",") + "]"
}

func unifiedFormatText(unified uint8) string {
	switch data, num := SplitFormat(unified); {
	case unified == 0:
		return " format:[BUF_FMT_INVALID]"
	case unified == 1:
		return ""
	case data == 0:
		return " format:" + strconv.Itoa(int(unified))
	default:
		return " format:[BUF_FMT_" + dataFormats[data] + "_" + numFormats[num] + "]"
	}
}
