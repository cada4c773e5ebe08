// The launcher's buffers, for any runtime whose code is linked in and runs on the host.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "launcher.h"

void load_kernel(const char *file, const char *name) {}

void *allocate(size_t size) { return aligned_alloc(4096, size); }

void upload(void *buffer, const void *from, size_t size) { memcpy(buffer, from, size); }

void download(void *to, void *buffer, size_t size) { memcpy(to, buffer, size); }
