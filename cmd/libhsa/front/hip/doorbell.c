// Recognises HIP 5.2's doorbell for host calls, which needs care: see internal/hsa/hostcall.go.

#include "hip.h"

word hsa_amd_signal_create(word value, word count, word consumers, word attributes, word result);

// The doorbell starts at 1 and names no consumers, which spares other signals the look-up of their caller.
word hsa_signal_create(word value, word count, word consumers, word result) {
	if (value == 1 && (uint32_t)count == 0 && is_in("libamdhip64.so.5", __builtin_return_address(0)))
		return hsa_hip5_signal_create(value, result);
	return hsa_amd_signal_create(value, count, consumers, 0, result);
}
