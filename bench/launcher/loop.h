// The launcher's runtime for a plain C loop. The loop's file ends by saying how to call it, as in
//
//	CALL(triad, INT(0), FLOAT(1), BUFFER(2), BUFFER(3), BUFFER(4))
#pragma once

#include "host.h"

#define INT(index) (*(int *)arguments[index].host)
#define FLOAT(index) (*(float *)arguments[index].host)
#define DOUBLE(index) (*(double *)arguments[index].host)
#define BUFFER(index) (arguments[index].buffer)

#define CALL(loop, ...)                                                                               \
    void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) { \
        loop(__VA_ARGS__);                                                                            \
    }
