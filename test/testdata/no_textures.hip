// On a GPU without image instructions, kernels that use textures do not even compile.
#include "harness.h"

#include "textures/limits.hip"
