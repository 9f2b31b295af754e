#pragma once

#include "../detail/thrust_vectors.h"
