#include <stdlib.h>

#include "../launcher/loop.h"

static int min(int a, int b) { return a < b ? a : b; }

void pathfinder(int rows, int columns, const int *weights, const int *start, int *restrict result) {
    int *spare = malloc(columns * sizeof *spare);
    if (!spare) die("out of memory");
    const int *above = start;
    for (int row = 0; row < rows; row++) {
        int *costs = (rows - row) % 2 ? result : spare; // so that the last row is the result
        for (int x = 0; x < columns; x++) {
            int least = above[x];
            if (x > 0) least = min(least, above[x - 1]);
            if (x < columns - 1) least = min(least, above[x + 1]);
            costs[x] = least + weights[row * columns + x];
        }
        above = costs;
    }
    free(spare);
}

CALL(pathfinder, INT(0), INT(1), BUFFER(2), BUFFER(3), BUFFER(4))
