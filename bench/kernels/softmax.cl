#define GROUP 256

// A workgroup takes one row of n values.
kernel void softmax(int n, global const float *in, global float *out) {
    local float partial[GROUP];
    int i = get_local_id(0);
    in += get_group_id(0) * n;
    out += get_group_id(0) * n;

    float most = -INFINITY;
    for (int j = i; j < n; j += GROUP) most = fmax(most, in[j]);
    partial[i] = most;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step) partial[i] = fmax(partial[i], partial[i + step]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    most = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int j = i; j < n; j += GROUP) sum += out[j] = exp(in[j] - most);
    partial[i] = sum;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < step) partial[i] += partial[i + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = i; j < n; j += GROUP) out[j] /= partial[0];
}
