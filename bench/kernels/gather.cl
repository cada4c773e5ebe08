kernel void gather(global const uint *indices, global const float *table, global float *out) {
    size_t i = get_global_id(0);
    out[i] = table[indices[i]];
}
