// Some rounds of a multiplicative mixer on each work-item's number.
kernel void hash(int rounds, global uint *out) {
    uint x = get_global_id(0);
    for (int i = 0; i < rounds; i++) {
        x = (x ^ x >> 16) * 0x85ebca6b;
        x = (x ^ x >> 13) * 0xc2b2ae35 + i;
        x = rotate(x, 5u);
    }
    out[get_global_id(0)] = x;
}
