// The library that stands for AMD's kernel driver, for the programs that look there before they ask HSA.
// `wavetank run` writes the driver's files into a folder that stands for "/" (see internal/amdgpu/topology),
// and preloads this library.
//
//   paths.c   sends the C library's calls for the driver's paths to that folder. All other paths pass unchanged
//   usage.c   keeps the files that tell how the GPUs are used up to date
//   ioctl.c   answers the questions that libdrm asks of a render node

#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

// paths.c
const char *folder(void);

// usage.c; a GPU is named by its node, which is 1 for the first
uint64_t used_bytes(int node);
void refresh(const char *path);

// ioctl.c
void mark_render_node(int fd, const char *path);

#pragma GCC visibility pop
