// Gives its standard input to the HSA loader.
#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>

static void ok(hsa_status_t status) {
    const char *text = "unknown status";
    if (status == HSA_STATUS_SUCCESS) return;
    hsa_status_string(status, &text);
    printf("refused: %s\n", text);
    exit(1);
}

static hsa_status_t keep_gpu(hsa_agent_t agent, void *gpu) {
    hsa_device_type_t type;
    ok(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_GPU) *(hsa_agent_t *)gpu = agent;
    return HSA_STATUS_SUCCESS;
}

int main(void) {
    static char bytes[1 << 20];
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    hsa_agent_t gpu;
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    ok(hsa_init());
    ok(hsa_iterate_agents(keep_gpu, &gpu));
    ok(hsa_code_object_reader_create_from_memory(bytes, size, &reader));
    ok(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable));
    ok(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
    ok(hsa_executable_freeze(executable, NULL));
    puts("loaded");
}
