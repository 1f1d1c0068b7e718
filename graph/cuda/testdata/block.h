// What CUDA C takes for granted, for g++. The double puts this before a module's source.

// Declared here because <math.h> would take most of the time to compile.
extern "C" float expf(float), logf(float), log1pf(float), sqrtf(float), fabsf(float), fmaxf(float, float);

#define __global__
#define __device__
#define __shared__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(n)

struct Index { unsigned x; };
extern "C" {
extern Index threadIdx, blockIdx, blockDim, gridDim;
void wait_for_block();
const unsigned* swap_in_warp(unsigned own);  // returns what each lane gave
}

#define __syncthreads wait_for_block
#define __popc __builtin_popcount

static float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
static unsigned short to_half(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
static float from_half(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }

static float __shfl_sync(unsigned, float x, int lane) { return __uint_as_float(swap_in_warp(__builtin_bit_cast(unsigned, x))[lane]); }

static unsigned __ballot_sync(unsigned, bool own) {
  const unsigned* all = swap_in_warp(own);
  unsigned set = 0;
  for (int lane = 0; lane < 32; lane++) set |= all[lane] << lane;
  return set;
}

// Calls a kernel, reading each argument as the type that the kernel declares.
template <class... Parameter> static void call(void (*kernel)(Parameter...), const unsigned long long* arguments) {
  struct InOrder { InOrder(void (*kernel)(Parameter...), Parameter... values) { kernel(values...); } };
  InOrder{kernel, *(const Parameter*)arguments++...};
}
