// Textures and surfaces, against a model on the host.
#include "harness.h"

#include "textures/model.h"

#include "textures/arrays.hip"
#include "textures/formats.hip"
#include "textures/limits.hip"
#include "textures/sampling.hip"
