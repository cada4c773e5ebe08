#include <stdbool.h>
#include <stdint.h>

struct change {
	uintptr_t start, end;
	bool mapped;
};

// next_change returns the oldest change to Go's memory that it has not returned yet, or else zeros.
struct change next_change(void);
