// Calls each function of HSA's image extension. It prints the first thing that is wrong.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_image.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define FAILS(call, status) CHECK((int)(call) == (int)(status))
#define OK(call) FAILS(call, HSA_STATUS_SUCCESS)

// These calls are newer than the headers.
#define NEWER(name) ((hsa_status_t (*)(hsa_agent_t, ...))dlsym(RTLD_DEFAULT, "hsa_ext_" #name))
typedef struct {
	hsa_ext_image_descriptor_t first;
	size_t levels;
} mipmap_descriptor;

#define FORMAT(order, type) {HSA_EXT_IMAGE_CHANNEL_TYPE_##type, HSA_EXT_IMAGE_CHANNEL_ORDER_##order}
#define RW HSA_ACCESS_PERMISSION_RW
#define LINEAR HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR

static hsa_agent_t gpu;
static hsa_amd_memory_pool_t pool;

static hsa_status_t keep_pool(hsa_amd_memory_pool_t p, void *unused) {
	pool = p;
	return HSA_STATUS_INFO_BREAK;
}

// The CPU comes first. Its memory lets us look at an image's bytes.
static hsa_status_t keep_agent(hsa_agent_t agent, void *unused) {
	if (!pool.handle)
		hsa_amd_agent_iterate_memory_pools(agent, keep_pool, NULL);
	gpu = agent;
	return HSA_STATUS_SUCCESS;
}

static uint8_t *allocate(size_t size) {
	void *p;
	OK(hsa_amd_memory_pool_allocate(pool, size, 0, &p));
	return memset(p, 0, size);
}

static hsa_ext_image_t create(hsa_ext_image_descriptor_t d) {
	hsa_ext_image_data_info_t info;
	hsa_ext_image_t image;
	OK(hsa_ext_image_data_get_info(gpu, &d, RW, &info));
	OK(hsa_ext_image_create(gpu, &d, allocate(info.size), RW, &image));
	return image;
}

static void capabilities(void) {
	hsa_ext_image_format_t srgb = FORMAT(SRGBA, UNORM_INT8), floats = FORMAT(RG, FLOAT);
	uint32_t mask, limits[3];
	OK(hsa_ext_image_get_capability(gpu, HSA_EXT_IMAGE_GEOMETRY_2D, &srgb, &mask));
	CHECK((mask & 7) == HSA_EXT_IMAGE_CAPABILITY_READ_ONLY);
	OK(hsa_ext_image_get_capability(gpu, HSA_EXT_IMAGE_GEOMETRY_1DB, &srgb, &mask));
	CHECK(mask == HSA_EXT_IMAGE_CAPABILITY_NOT_SUPPORTED);
	OK(hsa_ext_image_get_capability_with_layout(gpu, HSA_EXT_IMAGE_GEOMETRY_3D, &floats, LINEAR, &mask));
	CHECK((mask & 7) == 7);
	OK(hsa_amd_image_get_info_max_dim(gpu, (hsa_agent_info_t)HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS, limits));
	CHECK(limits[0] == 16384 && limits[1] == 16384 && limits[2] == 8192);
}

static void linear_layouts(void) {
	hsa_ext_image_descriptor_t d = {HSA_EXT_IMAGE_GEOMETRY_3D, 3, 2, 2, 0, FORMAT(R, UNSIGNED_INT8)};
	hsa_ext_image_data_info_t info;
	OK(hsa_ext_image_data_get_info_with_layout(gpu, &d, RW, LINEAR, 256, 1024, &info));
	CHECK(info.size == 2048 && info.alignment == 256);
	uint8_t *memory = allocate(info.size), out[4] = {};
	hsa_ext_image_t image, twin;
	OK(hsa_ext_image_create_with_layout(gpu, &d, memory, RW, LINEAR, 256, 1024, &image));
	hsa_ext_image_region_t part = {{1, 0, 0}, {2, 2, 2}}, column = {{2, 0, 0}, {1, 2, 2}};
	OK(hsa_ext_image_import(gpu, "ab.cd..ef.gh", 3, 7, image, &part));
	CHECK(!memcmp(memory, "\0ab", 4) && !memcmp(memory + 1024 + 256, "\0gh", 4));

	struct {
		uint32_t version, device, dwords[8];
	} layout = {1};
	FAILS(hsa_amd_image_create(gpu, &d, (void *)&layout, memory, RW, &twin), HSA_STATUS_ERROR_INVALID_ARGUMENT);
	memcpy(layout.dwords, (void *)image.handle, sizeof layout.dwords);
	OK(hsa_amd_image_create(gpu, &d, (void *)&layout, memory, RW, &twin));
	OK(hsa_ext_image_export(gpu, twin, out, 0, 0, &column));
	CHECK(!memcmp(out, "bdfh", 4));
	OK(hsa_ext_image_destroy(gpu, image));
	FAILS(hsa_ext_image_destroy(gpu, image), HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

static void copies(void) {
	hsa_ext_image_t layers =
		create((hsa_ext_image_descriptor_t){HSA_EXT_IMAGE_GEOMETRY_1DA, 2, 0, 0, 3, FORMAT(RGBA, UNORM_INT8)});
	hsa_ext_image_t plane =
		create((hsa_ext_image_descriptor_t){HSA_EXT_IMAGE_GEOMETRY_2D, 2, 2, 0, 0, FORMAT(SRGBA, UNORM_INT8)});
	hsa_ext_image_region_t last = {{1, 2, 0}, {1, 1, 1}}, all = {{0, 0, 0}, {2, 2, 1}};
	OK(hsa_ext_image_clear(gpu, layers, (float[]){0.2f, 9, -1, 0.2f}, &last));
	OK(hsa_ext_image_copy(gpu, layers, &(hsa_dim3_t){0, 1, 0}, plane, &all.offset, &all.range));
	uint32_t out[4];
	OK(hsa_ext_image_export(gpu, plane, out, 0, 0, &all));
	CHECK(!memcmp(out, (uint32_t[]){0, 0, 0, 0x3300ff7c}, sizeof out)); // 0.2 is 124 in sRGB
}

static void mipmaps(void) {
	mipmap_descriptor d = {{HSA_EXT_IMAGE_GEOMETRY_2D, 4, 4, 0, 0, FORMAT(R, UNSIGNED_INT8)}, 3};
	hsa_ext_image_data_info_t info;
	hsa_ext_image_t mipmap, level;
	OK(NEWER(image_data_get_info_v2)(gpu, &d, RW, &info));
	uint8_t *memory = allocate(info.size);
	OK(NEWER(image_create_v2)(gpu, &d, memory, RW, &mipmap));
	for (uint32_t i = 0; i < 3; i++) {
		OK(NEWER(image_mipmap_array_get_level)(gpu, &mipmap, i, i % 2 ? &d : NULL, &level));
		OK(hsa_ext_image_clear(gpu, level, (uint32_t[4]){'0' + i},
			&(hsa_ext_image_region_t){{0}, {4 >> i, 4 >> i, 1}}));
		OK(NEWER(image_destroy_v2)(gpu, level));
	}
	// Instructions find the levels at the rows 0, 5 and 8.
	CHECK(info.size == 36 && !memcmp(memory, "0000000000000000\0\0\0\0" "11\0\0" "11\0\0\0\0\0\0" "2\0\0", 36));
}

static void samplers(void) {
	hsa_ext_sampler_descriptor_t d = {HSA_EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED, HSA_EXT_SAMPLER_FILTER_MODE_LINEAR,
	                                  HSA_EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER};
	hsa_ext_sampler_t first, second;
	OK(hsa_ext_sampler_create(gpu, &d, &first));
	OK(NEWER(sampler_create_v2)(gpu, (uint32_t[]){1, 0, 1, 3, 4}, &second));
	uint32_t *a = (void *)first.handle, *b = (void *)second.handle; // in the hardware's layout
	CHECK(a[0] == (1 << 15 | 0666) && (a[2] >> 20 & 15) == 5 && b[0] == 0102 && (b[2] >> 20 & 15) == 0);
	OK(hsa_ext_sampler_destroy(gpu, first));
}

int main(void) {
	OK(hsa_init());
	OK(hsa_iterate_agents(keep_agent, NULL));
	capabilities();
	linear_layouts();
	copies();
	mipmaps();
	samplers();
	return hsa_shut_down();
}
