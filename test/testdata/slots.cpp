// A tool that checks the API table and the extensions against AMD's headers. SLOTS comes from those too.
#define AMD_INTERNAL_BUILD // which only changes the paths that the next header includes
#include <hsa/hsa_api_trace.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <initializer_list>
#include <unistd.h>

#define CHECK(condition) ((condition) || printf("failed: %s\n", #condition))

namespace {

int calls, checked;

void count_call() { calls++; }

void check_slot(void *slot, const char *name) {
	auto &function = *static_cast<void (**)()>(slot);
	auto exported = reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, name));
	auto own = function;
	function = count_call;
	calls = 0;
	if (exported)
		exported();
	function = own;
	if (!own || own == exported || calls != 1)
		printf("%s %s\n", own && !exported ? "not exported:" : "wrong:", name);
	checked++;
}

// The headers may be older than the runtime's.
template <class Table> void check_version(const Table *table, uint32_t major, uint32_t step) {
	const ApiTableVersion &v = table->version;
	CHECK(v.major_id == major && v.step_id >= step && v.minor_id >= sizeof(Table));
	CHECK(!NEWEST || (v.step_id == step && v.minor_id == sizeof(Table)));
}

void check_table(HsaApiTable *table) {
#define VERSION(table, name) check_version(table, HSA_##name##_MAJOR_VERSION, HSA_##name##_STEP_VERSION)
	VERSION(table, API_TABLE);
	VERSION(table->core_, CORE_API_TABLE);
	VERSION(table->amd_ext_, AMD_EXT_API_TABLE);
	VERSION(table->finalizer_ext_, FINALIZER_API_TABLE);
	VERSION(table->image_ext_, IMAGE_API_TABLE);
	VERSION(table->tools_, TOOLS_API_TABLE);
	VERSION(table->pc_sampling_ext_, PC_SAMPLING_API_TABLE);
#define SLOT(part, name) check_slot(&table->part->name##_fn, #name);
	SLOTS
	check_slot(&table->core_->hsa_signal_store_screlease_fn, "hsa_signal_store_release");
	check_slot(&table->core_->hsa_queue_add_write_index_scacq_screl_fn, "hsa_queue_add_write_index_acq_rel");
}

void check_versions_of_extensions() {
	bool yes = false, no = true;
	uint16_t minor = 99;
	hsa_system_major_extension_supported(HSA_EXTENSION_AMD_LOADER, 1, &minor, &yes);
	CHECK(yes && minor == 3);
	hsa_system_extension_supported(HSA_EXTENSION_AMD_LOADER, 1, 4, &no);
	CHECK(!no);
	uint8_t mask[128];
	hsa_system_get_info(HSA_SYSTEM_INFO_EXTENSIONS, mask);
	for (int e : {0, 1, 2, 3, 0x200, 0x201, 0x202, 0x203}) {
		bool works = e == HSA_EXTENSION_IMAGES || e == HSA_EXTENSION_AMD_PROFILER ||
		             e == HSA_EXTENSION_AMD_LOADER;
		bool claimed = !works;
		hsa_system_extension_supported(e, 1, 0, &claimed);
		CHECK(claimed == works && (mask[e / 8] >> e % 8 & 1) == works);
	}
	void *table[2];
	auto get = hsa_system_get_major_extension_table;
	CHECK(get(HSA_EXTENSION_FINALIZER, 1, sizeof table, table) == HSA_STATUS_ERROR);
	CHECK(get(HSA_EXTENSION_AMD_LOADER, 2, sizeof table, table) == HSA_STATUS_ERROR);
}

void check_images() {
	hsa_ext_images_1_pfn_t images{};
	CHECK(hsa_system_get_extension_table(HSA_EXTENSION_IMAGES, 1, 0, &images) == HSA_STATUS_SUCCESS);
	CHECK(images.hsa_ext_sampler_destroy && !images.hsa_ext_image_get_capability_with_layout);
	hsa_system_get_major_extension_table(HSA_EXTENSION_IMAGES, 1, sizeof images, &images);
#define IMAGE(name) CHECK(images.name == name);
	IMAGES
}

// This calls the functions that the tracer does not.
void check_loader(const char *code) {
	hsa_ven_amd_loader_1_03_pfn_t loader{};
	CHECK(hsa_system_get_extension_table(HSA_EXTENSION_AMD_LOADER, 1, 3, &loader) == HSA_STATUS_SUCCESS);
	hsa_code_object_reader_t reader;
	hsa_executable_t executable, listed{};
	int file = open(code, O_RDONLY);
	size_t size = lseek(file, 0, SEEK_END), count = 0;
	loader.hsa_ven_amd_loader_code_object_reader_create_from_file_with_offset_size(file, 0, size, &reader);
	hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &executable);
	CHECK(hsa_executable_load_program_code_object(executable, reader, nullptr, nullptr) == HSA_STATUS_SUCCESS);
	auto keep = [](hsa_executable_t e, void *kept) {
		*static_cast<hsa_executable_t *>(kept) = e;
		return HSA_STATUS_INFO_BREAK;
	};
	CHECK(loader.hsa_ven_amd_loader_iterate_executables(keep, &listed) == HSA_STATUS_INFO_BREAK);
	CHECK(listed.handle == executable.handle);

	hsa_ven_amd_loader_segment_descriptor_t segments[2];
	auto query = loader.hsa_ven_amd_loader_query_segment_descriptors;
	CHECK(query(segments, &count) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
	CHECK(query(nullptr, &count) == HSA_STATUS_SUCCESS && count == 1);
	CHECK(query(segments, &count) == HSA_STATUS_SUCCESS && segments[0].code_object_storage_size == size);
	CHECK(memcmp(segments[0].segment_base, segments[0].code_object_storage_base, 64) == 0);
	count = 2;
	CHECK(query(segments, &count) == HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS);
}

} // namespace

extern "C" bool OnLoad(HsaApiTable *table, uint64_t version, uint64_t, const char *const *) {
	CHECK(version == HSA_API_TABLE_MAJOR_VERSION);
	check_table(table);
	CHECK(checked > 200);
	check_versions_of_extensions();
	check_images();
	check_loader(getenv("CODE_OBJECT"));
	// The next runtime must start with a table that is whole.
	CHECK(table->core_->hsa_status_string_fn);
	table->core_->hsa_status_string_fn = nullptr;
	return true;
}
