#pragma once

#include <vramscope/cuda.h>
