// Logs what Go's runtime maps and unmaps, which it does through the C library. Go cannot be asked for that.

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "gomemory.h"

#pragma GCC visibility push(hidden)

enum { PAGE = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct change *changes;
static size_t capacity, count, taken;

// add needs the lock, so that changes keep their order.
static void add(const void *start, size_t size, bool mapped) {
	if (count == capacity) {
		struct change *more = realloc(changes, (2 * capacity + 256) * sizeof *changes);
		if (!more)
			return;
		changes = more;
		capacity = 2 * capacity + 256;
	}
	changes[count++] = (struct change){(uintptr_t)start, ((uintptr_t)start + size + PAGE - 1) & -PAGE, mapped};
}

struct change next_change(void) {
	struct change next = {0};
	pthread_mutex_lock(&lock);
	if (taken < count)
		next = changes[taken++];
	else
		taken = count = 0;
	pthread_mutex_unlock(&lock);
	return next;
}

__attribute__((constructor)) static void add_image(void) {
	extern const char __ehdr_start[], _end[];
	pthread_mutex_lock(&lock);
	add(__ehdr_start, _end - __ehdr_start, true);
	pthread_mutex_unlock(&lock);
}

#pragma GCC visibility pop

void *__real_mmap(void *, size_t, int, int, int, off_t);
int __real_munmap(void *, size_t);

void *__wrap_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
	pthread_mutex_lock(&lock);
	void *start = __real_mmap(hint, size, protection, flags, fd, offset);
	if (start != MAP_FAILED && !(flags & MAP_FIXED))
		add(start, size, true);
	pthread_mutex_unlock(&lock);
	return start;
}

int __wrap_munmap(void *start, size_t size) {
	pthread_mutex_lock(&lock);
	int failed = __real_munmap(start, size);
	if (!failed)
		add(start, size, false);
	pthread_mutex_unlock(&lock);
	return failed;
}
