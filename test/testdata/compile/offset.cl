kernel void offset(global float *x) {
    size_t i = get_global_id(0);
    x[i] += exp2((float)(i % 4));
}
