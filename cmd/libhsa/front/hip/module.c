// HIP crashes on a damaged code object before HSA sees it, so the core looks at the file first.

#include "hip.h"

int hipModuleLoad(void *module, const char *path) {
	int (*next)(void *, const char *) = hip_function("hipModuleLoad");
	if (!next)
		return HIP_ERROR_NOT_INITIALIZED;
	uint32_t status = module && path ? (uint32_t)hsa_check_module((word)path) : HSA_STATUS_SUCCESS;
	if (status == HSA_STATUS_SUCCESS)
		return next(module, path);
	next(module, "/dev/null/refused"); // so that hipGetLastError has a failure to tell of
	if (status == HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS)
		return HIP_ERROR_NO_BINARY_FOR_GPU;
	return HIP_ERROR_INVALID_IMAGE;
}
