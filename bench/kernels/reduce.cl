#define GROUP 256

// The sum of each workgroup's values, by a tree in LDS.
kernel void reduce(global const float *in, global float *sums) {
    local float partial[GROUP];
    int i = get_local_id(0);
    partial[i] = in[get_global_id(0)];
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step) partial[i] += partial[i + step];
    }
    if (i == 0) sums[get_group_id(0)] = partial[0];
}
