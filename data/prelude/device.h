// What device code may call without an include. Only the kinds of the arguments matter: the reader
// of kernels knows the functions that touch memory by name. Being templates, these yield to a
// program's own overloads.
#pragma once
#pragma clang system_header

// Each thread block has its own, so it is no part of a thread's stack.
#undef __shared__
#define __shared__ thread_local

#define VRAMSCOPE_GIVES(Result, name) \
  template <class... Arguments>       \
  __device__ Result name(Arguments...);
#define VRAMSCOPE_ATOMIC(name)                 \
  template <class T, class... Arguments>       \
  __device__ T name(T*, Arguments...);         \
  template <class T, class... Arguments>       \
  __device__ T name##_block(T*, Arguments...); \
  template <class T, class... Arguments>       \
  __device__ T name##_system(T*, Arguments...);
#define VRAMSCOPE_LOAD(name) \
  template <class T>         \
  __device__ T name(const T*);
#define VRAMSCOPE_SHUFFLE(name)          \
  template <class T, class... Arguments> \
  __device__ T name(unsigned, T, Arguments...);
#define VRAMSCOPE_REAL(name) VRAMSCOPE_GIVES(double, name) VRAMSCOPE_GIVES(float, name##f)
#define VRAMSCOPE_VOID(name) VRAMSCOPE_GIVES(void, name)
#define VRAMSCOPE_INT(name) VRAMSCOPE_GIVES(int, name)
#define VRAMSCOPE_UNSIGNED(name) VRAMSCOPE_GIVES(unsigned, name)
#define VRAMSCOPE_LONG(name) VRAMSCOPE_GIVES(long long, name)
#define VRAMSCOPE_FLOAT(name) VRAMSCOPE_GIVES(float, name)
#define VRAMSCOPE_DOUBLE(name) VRAMSCOPE_GIVES(double, name)
#define VRAMSCOPE_ROUNDED(F, name) F(name##_rn) F(name##_rz) F(name##_ru) F(name##_rd)
#define VRAMSCOPE_3(F, a, b, c) F(a) F(b) F(c)
#define VRAMSCOPE_6(F, a, b, c, d, e, f) F(a) F(b) F(c) F(d) F(e) F(f)

// clang-format off
VRAMSCOPE_6(VRAMSCOPE_ATOMIC, atomicAdd, atomicSub, atomicExch, atomicMin, atomicMax, atomicInc)
VRAMSCOPE_3(VRAMSCOPE_ATOMIC, atomicDec, atomicCAS, atomicAnd)
VRAMSCOPE_ATOMIC(atomicOr) VRAMSCOPE_ATOMIC(atomicXor)
VRAMSCOPE_6(VRAMSCOPE_LOAD, __ldg, __ldca, __ldcg, __ldcs, __ldlu, __ldcv)
VRAMSCOPE_6(VRAMSCOPE_SHUFFLE, __shfl_sync, __shfl_up_sync, __shfl_down_sync, __shfl_xor_sync, __reduce_add_sync, __reduce_max_sync)
VRAMSCOPE_6(VRAMSCOPE_VOID, __syncwarp, __threadfence, __threadfence_block, __threadfence_system, __nanosleep, __stcs)
VRAMSCOPE_6(VRAMSCOPE_VOID, __stcg, __stwb, __stwt, sincos, sincosf, __sincosf)
VRAMSCOPE_6(VRAMSCOPE_INT, printf, abs, __mul24, __mulhi, __popc, __popcll)
VRAMSCOPE_6(VRAMSCOPE_INT, __clz, __clzll, __ffs, __ffsll, __float_as_int, __dp4a)
VRAMSCOPE_6(VRAMSCOPE_INT, __all_sync, __any_sync, __syncthreads_count, __syncthreads_and, __syncthreads_or, __double2hiint)
VRAMSCOPE_6(VRAMSCOPE_UNSIGNED, __umul24, __umulhi, __brev, __ballot_sync, __activemask, __float_as_uint)
VRAMSCOPE_3(VRAMSCOPE_UNSIGNED, __byte_perm, __funnelshift_l, __funnelshift_r)
VRAMSCOPE_6(VRAMSCOPE_LONG, clock, clock64, labs, llabs, __double_as_longlong, __umul64hi)
VRAMSCOPE_6(VRAMSCOPE_FLOAT, __expf, __logf, __log2f, __powf, __sinf, __cosf)
VRAMSCOPE_6(VRAMSCOPE_FLOAT, __fdividef, __saturatef, __int_as_float, __uint_as_float, __tanf, __exp10f)
VRAMSCOPE_3(VRAMSCOPE_FLOAT, __log10f, __frsqrt_rn, fdividef)
VRAMSCOPE_3(VRAMSCOPE_DOUBLE, __longlong_as_double, __hiloint2double, __int2double_rn)
VRAMSCOPE_6(VRAMSCOPE_INT, __double2loint, __vsadu4, __rhadd, __dp2a_lo, __dp2a_hi, __fns)
VRAMSCOPE_6(VRAMSCOPE_UNSIGNED, __match_any_sync, __sad, __usad, __uhadd, __funnelshift_lc, __funnelshift_rc)
VRAMSCOPE_6(VRAMSCOPE_LONG, __brevll, __mul64hi, lrintf, lroundf, llrint, llround)
VRAMSCOPE_ROUNDED(VRAMSCOPE_INT, __float2int) VRAMSCOPE_ROUNDED(VRAMSCOPE_INT, __double2int)
VRAMSCOPE_ROUNDED(VRAMSCOPE_UNSIGNED, __float2uint) VRAMSCOPE_ROUNDED(VRAMSCOPE_UNSIGNED, __double2uint)
VRAMSCOPE_ROUNDED(VRAMSCOPE_LONG, __float2ll) VRAMSCOPE_ROUNDED(VRAMSCOPE_LONG, __float2ull)
VRAMSCOPE_ROUNDED(VRAMSCOPE_LONG, __double2ll) VRAMSCOPE_ROUNDED(VRAMSCOPE_LONG, __double2ull)
VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __fadd) VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __fsub)
VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __fmul) VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __fdiv)
VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __fmaf) VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __frcp)
VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __fsqrt) VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __double2float)
VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __int2float) VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __uint2float)
VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __ll2float) VRAMSCOPE_ROUNDED(VRAMSCOPE_FLOAT, __ull2float)
VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __dadd) VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __dsub)
VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __dmul) VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __ddiv)
VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __fma) VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __drcp)
VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __dsqrt) VRAMSCOPE_ROUNDED(VRAMSCOPE_DOUBLE, __ll2double)
VRAMSCOPE_6(VRAMSCOPE_REAL, sinpi, cospi, exp10, lgamma, tgamma, erfinv)
VRAMSCOPE_6(VRAMSCOPE_REAL, normcdf, normcdfinv, rcbrt, nearbyint, remainder, fdim)
VRAMSCOPE_3(VRAMSCOPE_REAL, asinh, acosh, atanh)
VRAMSCOPE_6(VRAMSCOPE_REAL, sqrt, rsqrt, cbrt, exp, exp2, expm1)
VRAMSCOPE_6(VRAMSCOPE_REAL, log, log2, log10, log1p, pow, fabs)
VRAMSCOPE_6(VRAMSCOPE_REAL, sin, cos, tan, asin, acos, atan)
VRAMSCOPE_6(VRAMSCOPE_REAL, atan2, sinh, cosh, tanh, erf, erfc)
VRAMSCOPE_6(VRAMSCOPE_REAL, floor, ceil, round, rint, trunc, fmod)
VRAMSCOPE_6(VRAMSCOPE_REAL, fmin, fmax, fma, hypot, copysign, ldexp)
VRAMSCOPE_GIVES(void*, memcpy) VRAMSCOPE_GIVES(void*, memset)
    // clang-format on
    template <class... Arguments>
    [[noreturn]] __device__ void __assert_fail(Arguments...);
template <class... Arguments>
[[noreturn]] __device__ void __trap(Arguments...);

#undef VRAMSCOPE_GIVES
#undef VRAMSCOPE_ATOMIC
#undef VRAMSCOPE_LOAD
#undef VRAMSCOPE_SHUFFLE
#undef VRAMSCOPE_REAL
#undef VRAMSCOPE_VOID
#undef VRAMSCOPE_INT
#undef VRAMSCOPE_UNSIGNED
#undef VRAMSCOPE_LONG
#undef VRAMSCOPE_FLOAT
#undef VRAMSCOPE_DOUBLE
#undef VRAMSCOPE_ROUNDED
#undef VRAMSCOPE_3
#undef VRAMSCOPE_6
