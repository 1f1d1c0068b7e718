// Linked in place of libcuda, so that the program starts without a driver. Each call goes on to the
// driver, which is loaded when it is first needed.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

enum { STUB_LIBRARY = 34 };  // CUDA_ERROR_STUB_LIBRARY: there is no real driver

// Every call that the program makes has at most 12 arguments, all integers or pointers. The x86-64
// and AArch64 conventions pass those alike, and let a function ignore the ones it does not take.
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l
typedef int call(PARAMETERS);

static int forward(call* _Atomic* known, const char* name, PARAMETERS) {
  if (!*known) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    *known = driver ? (call*)dlsym(driver, name) : NULL;
  }
  return *known ? (*known)(ARGUMENTS) : STUB_LIBRARY;
}

#define FORWARD(name)                         \
  int name(PARAMETERS) {                      \
    static call* _Atomic known;               \
    return forward(&known, #name, ARGUMENTS); \
  }
#include "calls.h"  // made from cuda.h: a FORWARD for each call but cuInit

// Package cu calls this as the program starts, and exits if it fails. That first call does nothing.
int cuInit(PARAMETERS) {
  static call* _Atomic known;
  static atomic_flag started = ATOMIC_FLAG_INIT;
  return atomic_flag_test_and_set(&started) ? forward(&known, "cuInit", ARGUMENTS) : 0;
}
