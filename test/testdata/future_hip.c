// Stands in for a release of HIP that asks the GPU for $ATTRIBUTE. $VERDICT says what it then does with the GPU:
// accept it, reject it, or hide it without a look, as under HIP_VISIBLE_DEVICES.
#include <hsa/hsa.h>
#include <stdlib.h>
#include <string.h>

static int devices = -1;

static hsa_status_t ignore(hsa_isa_t isa, void *unused) { return HSA_STATUS_SUCCESS; }

static hsa_status_t consider(hsa_agent_t agent, void *unused) {
	hsa_device_type_t type;
	hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
	if (type != HSA_DEVICE_TYPE_GPU || strcmp(getenv("VERDICT"), "hide") == 0)
		return HSA_STATUS_SUCCESS;
	char value[64];
	hsa_agent_iterate_isas(agent, ignore, NULL);
	hsa_agent_get_info(agent, strtol(getenv("ATTRIBUTE"), NULL, 0), value);
	devices += strcmp(getenv("VERDICT"), "accept") == 0;
	return HSA_STATUS_SUCCESS;
}

static int count_devices(int *count) {
	enum { HIP_ERROR_NO_DEVICE = 100 };
	if (devices < 0) {
		devices = 0;
		hsa_init();
		hsa_iterate_agents(consider, NULL);
	}
	*count = devices;
	return devices ? 0 : HIP_ERROR_NO_DEVICE;
}

int hipGetDeviceCount(int *count) { return count_devices(count); }

// Wavetank does not stand in front of this one.
int hipGetDevice(int *device) { return count_devices(device); }
