// The tables of the extensions. The core knows how much of one belongs to each version, and copies it out.

#include "tools.h"

enum {
	HSA_EXTENSION_IMAGES = 1,
	HSA_EXTENSION_AMD_LOADER = 0x201,
};

#define CALL(name) word hsa_##name();
IMAGE_SLOTS

// hsa_ext_images_1_pfn_t. These are the exports, so that tools see the calls.
static const slot images[] = {
	hsa_ext_image_get_capability,
	hsa_ext_image_data_get_info,
	hsa_ext_image_create,
	hsa_ext_image_destroy,
	hsa_ext_image_copy,
	hsa_ext_image_import,
	hsa_ext_image_export,
	hsa_ext_image_clear,
	hsa_ext_sampler_create,
	hsa_ext_sampler_destroy,
	hsa_ext_image_get_capability_with_layout,
	hsa_ext_image_data_get_info_with_layout,
	hsa_ext_image_create_with_layout,
	hsa_ext_sampler_create_v2,
	NULL,
};

// hsa_ven_amd_loader_1_03_pfn_t
static const slot loader[] = {
	hsa_ven_amd_loader_query_host_address,
	hsa_ven_amd_loader_query_segment_descriptors,
	hsa_ven_amd_loader_query_executable,
	hsa_ven_amd_loader_executable_iterate_loaded_code_objects,
	hsa_ven_amd_loader_loaded_code_object_get_info,
	hsa_ven_amd_loader_code_object_reader_create_from_file_with_offset_size,
	hsa_ven_amd_loader_iterate_executables,
	NULL,
};

// extension_table returns an extension's functions, with NULL after them, or NULL if it has none.
const slot *extension_table(uint16_t extension) {
	switch (extension) {
	case HSA_EXTENSION_IMAGES:
		return images;
	case HSA_EXTENSION_AMD_LOADER:
		return loader;
	default:
		return NULL;
	}
}
