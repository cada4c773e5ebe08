#include <hip/hip_runtime.h>

// One level of a breadth-first search. A thread takes one node, and if that is in the frontier, it puts the
// unvisited neighbours in the next one. Threads that reach the same neighbour write the same values.
extern "C" __global__ void bfs(int n, int level, const int *starts, const int *edges, const bool *frontier,
                               const bool *visited, bool *next, int *distances) {
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node < n && frontier[node]) {
        for (int e = starts[node]; e < starts[node + 1]; e++) {
            int neighbour = edges[e];
            if (!visited[neighbour]) {
                distances[neighbour] = level + 1;
                next[neighbour] = true;
            }
        }
    }
}
