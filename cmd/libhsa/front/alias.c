// libhsa-runtime64.so, which `wavetank run` preloads after the front. It answers a dlopen of the unversioned name.
//
// A program may also bring AMD's runtime along, and load it by its path or under another name. What is linked to that
// copy still calls the front, which comes first in the loader's search. Only dlsym with a handle would find the copy's
// own functions, so this library stands in front of dlsym.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

typedef void *lookup(void *library, const char *name);

static lookup *next_dlsym(void) {
	static lookup *_Atomic next;
	if (!next)
		next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
	return next;
}

// AMD's runtime gives its symbols this version, which tells them from a program's own wrappers.
static void *find_hsa_symbol(void *library, const char *name) {
	static const char version[] = "ROCR_1";
	if (!dlvsym(library, name, version))
		return next_dlsym()(library, name);
	void *front = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD); // which is never unloaded
	return dlvsym(front, name, version);
}

// Sanitizers call dlsym before their strncmp works.
static bool is_hsa_name(const char *name) {
	return name[0] == 'h' && name[1] == 's' && name[2] == 'a' && name[3] == '_';
}

__attribute__((used)) static lookup *choose_lookup(void *library, const char *name) {
	bool is_handle = library != RTLD_DEFAULT && library != RTLD_NEXT;
	return is_handle && is_hsa_name(name) ? find_hsa_symbol : next_dlsym();
}

// This ends in a jump, since the C library's dlsym finds out from its return address where to search.
__attribute__((naked)) void *dlsym(__attribute__((unused)) void *library, __attribute__((unused)) const char *name) {
	__asm__("push %rdi\n"
	        "push %rsi\n"
	        "sub $8, %rsp\n"
	        "call choose_lookup\n"
	        "add $8, %rsp\n"
	        "pop %rsi\n"
	        "pop %rdi\n"
	        "jmp *%rax");
}
