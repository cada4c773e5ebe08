package hsa

import (
	"slices"
	"strconv"
	"strings"
)

// listedGPUs returns the numbers of the GPUs that a value of ROCR_VISIBLE_DEVICES
// lists, each by its number or by the start of its UUID. As in ROCr, the list
// ends at an entry that names no GPU, several, or one that it has named before.
func listedGPUs(list string, uuids []string) (numbers []int) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.ToUpper(strings.TrimSpace(entry))
		number, err := strconv.Atoi(entry)
		var named []int
		for i, uuid := range uuids {
			byUUID := len(entry) > len("GPU-") && strings.HasPrefix(strings.ToUpper(uuid), entry)
			if err == nil && number == i || byUUID {
				named = append(named, i)
			}
		}
		if len(named) != 1 || slices.Contains(numbers, named[0]) {
			break
		}
		numbers = append(numbers, named[0])
	}
	return numbers
}
