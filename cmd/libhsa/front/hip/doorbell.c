// Recognises HIP 5.2's doorbell for host calls, which needs care: see internal/hsa/hostcall.go.

#include "../tools/tools.h"
#include "hip.h"

// Only the export knows who calls, since a tool may stand between it and direct_signal_create.
static __thread word hip5_variable;

// The doorbell starts at 1 and names no consumers, which spares other signals the look-up of their caller.
word hsa_signal_create(word value, word count, word consumers, word result) {
	if (value == 1 && (uint32_t)count == 0 && is_in("libamdhip64.so.5", __builtin_return_address(0)))
		hip5_variable = result;
	word status = api.core.signal_create(value, count, consumers, result);
	hip5_variable = 0;
	return status;
}

#pragma GCC visibility push(hidden)

word direct_amd_signal_create(word value, word count, word consumers, word attributes, word result);

word direct_signal_create(word value, word count, word consumers, word result) {
	if (result && result == hip5_variable)
		return hsa_hip5_signal_create(value, result);
	return direct_amd_signal_create(value, count, consumers, 0, result);
}

#pragma GCC visibility pop
