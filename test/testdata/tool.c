// A tool that only says when it is called. NAME is its name, and PRIORITY, if defined, its priority.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef PRIORITY
const uint32_t HSA_AMD_TOOL_PRIORITY = PRIORITY;
#endif

bool OnLoad(void *table, uint64_t version, uint64_t failures, const char *const *failed) {
	printf("load %s", NAME);
	for (uint64_t i = 0; i < failures; i++)
		printf(", after %s", failed[i]);
	puts("");
	return strcmp(NAME, "refuses") != 0;
}

void OnUnload(void) { printf("unload %s\n", NAME); }
