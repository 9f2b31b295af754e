/* What the runtime API and the driver API have in common. */
#pragma once

struct CUstream_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUmemPoolHandle_st;

struct CUuuid_st {
  char bytes[16];
};
typedef struct CUuuid_st CUuuid;
