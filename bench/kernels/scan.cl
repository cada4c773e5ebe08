#define GROUP 256

// The inclusive prefix sums of each workgroup's values, by Hillis and Steele's method.
kernel void scan(global const uint *in, global uint *out) {
    local uint sums[GROUP];
    int i = get_local_id(0);
    uint sum = sums[i] = in[get_global_id(0)];
    for (int step = 1; step < GROUP; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= step) sum += sums[i - step];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] = sum;
    }
    out[get_global_id(0)] = sum;
}
