// The acceleration of each body by all the others. A body's w is its mass.
kernel void nbody(int n, float softening, global const float4 *bodies, global float4 *accelerations) {
    int i = get_global_id(0);
    float4 self = bodies[i];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
        float inverse = rsqrt(dx * dx + dy * dy + dz * dz + softening);
        float pull = other.w * inverse * inverse * inverse;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    accelerations[i] = (float4)(ax, ay, az, 0);
}
