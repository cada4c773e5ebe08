// What the front does for tools, such as tracers. A tool is handed the API table, and replaces functions in it.
//
//   slots.h       the layout of the API table
//   table.c       the API table, and the exports that call through it
//   extensions.c  the tables of the extensions
//   attach.c      hsa_init and hsa_shut_down, which attach and detach the tools
//   register.c    offers the API table to rocprofiler-register
//   libraries.c   finds the older kind of tool, a library with a function OnLoad

#pragma once

#include "../front.h"
#include "slots.h"

enum { API_TABLE_MAJOR_VERSION = 3 };

// A slot holds a function of any type.
typedef word (*slot)();

// ApiTableVersion
struct table_version {
	uint32_t major, size, step, reserved;
};

// The fields of ToolsApiTable are in the order of hsa_amd_tool_event_kind_t, which starts at 1.
enum { TOOL_EVENTS = 6 };

#define CALL(name) slot name;
#define SLOT(name, function) slot name;
#define TABLE(slots) struct { struct table_version version; slots }

struct api {
	// HsaApiTable
	struct {
		struct table_version version;
		void *core, *amd, *finalizer, *image, *tools, *pc_sampling;
	} root;
	TABLE(CORE_SLOTS) core;
	TABLE(AMD_SLOTS) amd;
	TABLE(FINALIZER_SLOTS) finalizer;
	TABLE(IMAGE_SLOTS) image;
	TABLE(slot events[TOOL_EVENTS];) tools;
	TABLE(PC_SAMPLING_SLOTS) pc_sampling;
};

#undef CALL
#undef SLOT
#undef TABLE

#pragma GCC visibility push(hidden)

// table.c
extern struct api api;
void reset_api_table(void);
void notify_tools(const uint32_t *event);

// extensions.c
const slot *extension_table(uint16_t extension);

// attach.c
word start_runtime(void);

// register.c
bool offer_to_register(void);

// libraries.c
void load_tool_libraries(void);
void unload_tool_libraries(void);
void close_tool_libraries(void);

#pragma GCC visibility pop
