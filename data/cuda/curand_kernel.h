/* cuRAND's generator states, of which host code needs only the sizes. */
#pragma once

#include "curand.h"

typedef struct curandStateXORWOW {
  double opaque[6];
} curandStateXORWOW_t, curandState_t, curandState;
typedef struct __align__(16) curandStatePhilox4_32_10 {
  double opaque[8];
} curandStatePhilox4_32_10_t;
typedef struct curandStateMRG32k3a {
  double opaque[6];
} curandStateMRG32k3a_t;
