// The older kind of tool is a library with the functions OnLoad and OnUnload. Either HSA_TOOLS_LIB names it, or it is
// loaded already and defines HSA_AMD_TOOL_PRIORITY. The lock in attach.c guards all that is here.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools.h"

enum { MAX_TOOLS = 64 };

static const char priority_symbol[] = "HSA_AMD_TOOL_PRIORITY";

static struct tool {
	char *name;
	bool is_named; // by HSA_TOOLS_LIB
	void *library; // NULL if it is not in use
	uint64_t rank; // the lowest is loaded first
} tools[MAX_TOOLS];
static size_t tool_count;

// Each OnLoad is told which tools have failed before it.
static const char *failed[MAX_TOOLS];
static size_t failed_count;

static void warn(const char *tool, const char *reason) {
	fprintf(stderr, "wavetank: warning: the tool %s is not loaded: %s\n", tool, reason);
}

static void add(const char *name, bool is_named) {
	char *kept = tool_count < MAX_TOOLS ? strdup(name) : NULL;
	if (!kept) {
		warn(name, "there are too many");
		return;
	}
	tools[tool_count] = (struct tool){.name = kept, .is_named = is_named, .rank = tool_count};
	tool_count++;
}

static void drop(struct tool *tool) {
	if (tool->library)
		dlclose(tool->library);
	tool->library = NULL;
}

static void fail(struct tool *tool, const char *reason) {
	warn(tool->name, reason);
	failed[failed_count++] = tool->name;
	drop(tool);
}

// next_name copies the first name of a list, and returns the rest. Spaces separate the names, except within double
// quotes or after a backslash.
static const char *next_name(const char *list, char name[static PATH_MAX]) {
	size_t length = 0;
	for (bool quoted = false; *list && (quoted || *list != ' '); list++) {
		if (*list == '"') {
			quoted = !quoted;
			continue;
		}
		if (list[0] == '\\' && list[1])
			list++;
		if (length < PATH_MAX - 1)
			name[length++] = *list;
	}
	name[length] = '\0';
	return list + strspn(list, " ");
}

static void add_named(const char *list) {
	while (list && *list) {
		char name[PATH_MAX];
		list = next_name(list, name);
		if (*name)
			add(name, true);
	}
}

// dynamic_value returns that of an entry in a library's dynamic section, or 0.
static ElfW(Xword) dynamic_value(const struct dl_phdr_info *object, ElfW(Sxword) tag) {
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
		for (; entry->d_tag != DT_NULL; entry++)
			if (entry->d_tag == tag)
				return entry->d_un.d_val;
	}
	return 0;
}

// dynamic_table is like dynamic_value, for an address. The loader does not relocate those of a read-only section.
static const void *dynamic_table(const struct dl_phdr_info *object, ElfW(Sxword) tag) {
	ElfW(Addr) address = dynamic_value(object, tag);
	return (const void *)(address && address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

// is_hashed reports whether a DT_GNU_HASH table has the hash of a name.
static bool is_hashed(const uint32_t *table, const char *name) {
	uint32_t hash = 5381;
	for (; *name; name++)
		hash = 33 * hash + *name;
	uint32_t bucket_count = table[0], first_symbol = table[1], filter_words = table[2];
	const uint32_t *buckets = table + 4 + 2 * filter_words;
	uint32_t symbol = bucket_count ? buckets[hash % bucket_count] : 0;
	if (symbol == 0)
		return false;
	const uint32_t *chain = buckets + bucket_count + (symbol - first_symbol);
	while ((*chain | 1) != (hash | 1) && !(*chain & 1)) // the low bit ends a chain
		chain++;
	return (*chain | 1) == (hash | 1);
}

// This reads the library's own tables, since to open each library would run constructors ahead of their turn.
static bool may_define(const struct dl_phdr_info *object, const char *name) {
	const uint32_t *hashes = dynamic_table(object, DT_GNU_HASH);
	if (hashes)
		return is_hashed(hashes, name);
	const char *strings = dynamic_table(object, DT_STRTAB);
	return strings && memmem(strings, dynamic_value(object, DT_STRSZ), name, strlen(name));
}

static int add_if_it_has_priority(struct dl_phdr_info *object, size_t size, void *unused) {
	(void)size, (void)unused;
	if (*object->dlpi_name && may_define(object, priority_symbol))
		add(object->dlpi_name, false);
	return 0;
}

// own_symbol is like dlsym, but does not look in the library's dependencies.
static void *own_symbol(void *library, const char *name) {
	void *symbol = dlsym(library, name);
	struct link_map *wanted = NULL, *holder = NULL;
	Dl_info unused;
	dlinfo(library, RTLD_DI_LINKMAP, &wanted);
	dladdr1(symbol, &unused, (void **)&holder, RTLD_DL_LINKMAP);
	return holder == wanted ? symbol : NULL;
}

static void open_tool(struct tool *tool) {
	tool->library = dlopen(tool->name, RTLD_LAZY);
	if (!tool->library) {
		fail(tool, dlerror());
		return;
	}
	for (const struct tool *earlier = tools; earlier < tool; earlier++)
		if (earlier->library == tool->library)
			drop(tool);
	if (tool->is_named || !tool->library)
		return;
	const uint32_t *priority = own_symbol(tool->library, priority_symbol);
	if (priority)
		tool->rank += (*priority + 1ull) * MAX_TOOLS;
	else
		drop(tool);
}

static int compare_ranks(const void *first, const void *second) {
	const struct tool *a = first, *b = second;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

static void start_tool(struct tool *tool) {
	bool (*on_load)(void *table, uint64_t version, uint64_t failed_count, const char *const *failed) =
		own_symbol(tool->library, "OnLoad");
	if (!on_load) {
		fail(tool, "it has no function OnLoad");
		return;
	}
	bool started = on_load(&api.root, API_TABLE_MAJOR_VERSION, failed_count, failed);
	if (!started)
		fail(tool, "its OnLoad has returned false");
}

void load_tool_libraries(void) {
	add_named(getenv("HSA_TOOLS_LIB"));
	dl_iterate_phdr(add_if_it_has_priority, NULL);
	for (size_t i = 0; i < tool_count; i++)
		open_tool(&tools[i]);
	qsort(tools, tool_count, sizeof *tools, compare_ranks);
	for (size_t i = 0; i < tool_count; i++)
		if (tools[i].library)
			start_tool(&tools[i]);
}

void unload_tool_libraries(void) {
	for (size_t i = tool_count; i > 0; i--) {
		void *library = tools[i - 1].library;
		void (*on_unload)(void) = library ? own_symbol(library, "OnUnload") : NULL;
		if (on_unload)
			on_unload();
	}
}

void close_tool_libraries(void) {
	for (size_t i = 0; i < tool_count; i++) {
		drop(&tools[i]);
		free(tools[i].name);
	}
	tool_count = failed_count = 0;
}
