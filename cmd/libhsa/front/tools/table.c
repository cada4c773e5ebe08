// The API table, and the exports that call through it.

#include "tools.h"

#pragma GCC visibility push(hidden)
#define CALL(name) word direct_##name();
#define SLOT(name, function) word function();
CORE_SLOTS AMD_SLOTS FINALIZER_SLOTS IMAGE_SLOTS PC_SAMPLING_SLOTS
#undef CALL
#undef SLOT
#pragma GCC visibility pop

// The versions are those of hsa_api_trace_version.h.
#define CALL(name) .name = direct_##name,
#define SLOT(name, function) .name = function,
#define TABLE(table, major, step, ...) .table = {{major, sizeof api.table, step, 0}, __VA_ARGS__}
#define UNPATCHED {                                                                          \
	TABLE(root, API_TABLE_MAJOR_VERSION, 1,                                              \
	      &api.core, &api.amd, &api.finalizer, &api.image, &api.tools, &api.pc_sampling), \
	TABLE(core, 2, 0, CORE_SLOTS),                                                       \
	TABLE(amd, 2, 8, AMD_SLOTS),                                                         \
	TABLE(finalizer, 2, 0, FINALIZER_SLOTS),                                             \
	TABLE(image, 2, 1, IMAGE_SLOTS),                                                     \
	TABLE(tools, 1, 0, {NULL}),                                                          \
	TABLE(pc_sampling, 1, 0, PC_SAMPLING_SLOTS),                                         \
}

// Another library's constructor may call HSA before ours has run, so no code fills this in.
struct api api = UNPATCHED;

void reset_api_table(void) {
	static const struct api unpatched = UNPATCHED;
	api = unpatched;
}

#undef CALL
#undef SLOT

// notify_tools takes one of the structures in hsa_amd_tool.h, each of which starts with its kind.
void notify_tools(const uint32_t *event) {
	slot handler = api.tools.events[*event - 1];
	if (handler)
		handler(event);
}

// These take the place of forward.c's weak exports. A jump passes on any arguments, and the caller's address.
#define JUMP(table, name) \
	__attribute__((naked)) void hsa_##name(void) { __asm__("jmp *%0" : : "m"(api.table.name)); }
#define SLOT(name, function)

#define CALL(name) JUMP(core, name)
CORE_SLOTS
#undef CALL

#define CALL(name) JUMP(amd, name)
AMD_SLOTS
#undef CALL

#define CALL(name) JUMP(finalizer, name)
FINALIZER_SLOTS
#undef CALL

#define CALL(name) JUMP(image, name)
IMAGE_SLOTS
#undef CALL

#define CALL(name) JUMP(pc_sampling, name)
PC_SAMPLING_SLOTS
#undef CALL
