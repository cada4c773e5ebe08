// Built with two values of STEP, this gives modules of one size and layout.
// The loop runs long enough for any engine to have translated it.
kernel void walk(global ulong *out, uint steps) {
    uint x = __builtin_amdgcn_workitem_id_x();
    for (uint i = 0; i < steps; i++) x = (x ^ x >> 3) + STEP;
    out[1 + __builtin_amdgcn_workitem_id_x()] = x;
    out[0] = __builtin_amdgcn_s_getpc();
}
