#include <stdbool.h>

#include "../launcher/loop.h"

void bfs(int n, int level, const int *starts, const int *edges, const bool *frontier, const bool *visited,
         bool *restrict next, int *restrict distances) {
    for (int node = 0; node < n; node++) {
        if (!frontier[node]) continue;
        for (int e = starts[node]; e < starts[node + 1]; e++) {
            int neighbour = edges[e];
            if (!visited[neighbour]) {
                distances[neighbour] = level + 1;
                next[neighbour] = true;
            }
        }
    }
}

CALL(bfs, INT(0), INT(1), BUFFER(2), BUFFER(3), BUFFER(4), BUFFER(5), BUFFER(6), BUFFER(7))
