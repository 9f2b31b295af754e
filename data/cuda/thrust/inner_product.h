#pragma once

#include "../detail/thrust_algorithms.h"
