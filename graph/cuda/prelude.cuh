// A block works on one row. Of a row that is `cols` wide, a thread holds the columns threadIdx.x,
// threadIdx.x + blockDim.x, and so on, in an array of N floats. If there is only one column, every
// thread holds it. Shared memory is the same small size for any width.

typedef unsigned int word;
typedef unsigned short half_bits;
typedef unsigned long long u64;

// Runs a statement for each of this thread's columns c, which is element i of its arrays.
#define EACH(N, cols) for (int i = 0, c = threadIdx.x; i < N; i++, c += blockDim.x) if (c < cols)
// Hands an expression in i and c to a function that the whole block calls.
#define OF(...) [&](int i, int c) -> float { return __VA_ARGS__; }
#define INLINE static __device__ __forceinline__
// For long bodies that every Gibbs step uses: copies of them would take most of the time to compile.
#define OUTLINE static __device__ __noinline__

#define WHOLE_WARP 0xffffffffu
#define LANE ((int)threadIdx.x % 32)
#define WARP ((int)threadIdx.x / 32)
#define WARPS ((int)blockDim.x / 32)

struct alignas(8) Term { int row; float factor; };
static __shared__ Term terms[1024];
static __shared__ float of_warp[32];

// Elements

INLINE float sigmoid(float x) { return 1 / (1 + expf(-x)); }
INLINE float softplus(float x) { return fmaxf(x, 0) + log1pf(expf(-fabsf(x))); }
INLINE float clamped(float x, float low, float high) { return x < low ? low : x > high ? high : x; }
INLINE float draw(float u, float x) { return u * (1 + expf(-x)) < 1; }

// The number that every back end draws for this element.
OUTLINE float uniform(u64 seed, u64 step, word stream, word row, int c) {
  word c0 = c / 32 * 8 + c % 16 / 2, c1 = row, c2 = step, c3 = (word)(step >> 32) << 20 | stream;
  word k0 = seed, k1 = seed >> 32;
  for (int round = 0; round < PHILOX_ROUNDS; round++, k0 += PHILOX_BUMP0, k1 += PHILOX_BUMP1) {
    u64 p0 = (u64)PHILOX_MUL0 * c0, p1 = (u64)PHILOX_MUL1 * c2;
    c0 = (word)(p1 >> 32) ^ c1 ^ k0, c1 = p1;
    c2 = (word)(p0 >> 32) ^ c3 ^ k1, c3 = p0;
  }
  word bits = c & 16 ? (c & 1 ? c3 : c2) : (c & 1 ? c1 : c0);
  return (bits >> 8) * (1.0f / (1 << 24));
}

// Bits. As on the host, a row of them is a whole number of 64-bit words.

INLINE int words(int cols) { return (cols + 63) / 64 * 2; }
INLINE float bit(const word* bits, u64 row, int c, int cols) { return bits[row * words(cols) + c / 32] >> c % 32 & 1; }

template <int N, class X> INLINE void store_bits(word* bits, u64 row, int cols, X x) {
  for (int i = 0, c = threadIdx.x; i < N; i++, c += blockDim.x) {
    word set = __ballot_sync(WHOLE_WARP, c < cols && x(i, c) != 0);
    if (LANE == 0 && c < cols) bits[row * words(cols) + c / 32] = set;
  }
}

// Factors for the tensor cores. A float is high + low / 2048 in two halves, which keeps 22 bits, so
// bits × W is [bits, bits / 2048] × [high; low]. Both sizes are padded with zeros to multiples of 8.

#ifdef __CUDACC__
INLINE half_bits to_half(float x) { half_bits h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
INLINE float from_half(half_bits h) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
#endif

INLINE int padded(int n) { return (n + 7) / 8 * 8; }

INLINE void store_half_bits(half_bits* to, u64 row, int c, int cols, float x) {
  to[2 * row * padded(cols) + c] = to_half(x);
  to[(2 * row + 1) * padded(cols) + c] = to_half(x / 2048);
}

INLINE void store_half_pair(half_bits* to, u64 row, int c, int cols, float x) {
  half_bits high = to_half(x);
  to[row * padded(cols) + c] = high;
  to[(row + padded(gridDim.x)) * padded(cols) + c] = to_half((x - from_half(high)) * 2048);
}

// Sums and scans along a row

struct Sum { static constexpr float none = 0; INLINE float of(float a, float b) { return a + b; } };
struct Max { static constexpr float none = -3.402823466e38f; INLINE float of(float a, float b) { return fmaxf(a, b); } };

template <class Op> OUTLINE float over_warp(float x) {
  for (int d = 16; d > 0; d /= 2) x = Op::of(x, __shfl_sync(WHOLE_WARP, x, LANE ^ d));
  return x;
}

// Takes a number from each warp, and gives that of warp l to lane l of all of them.
template <class Op> INLINE float exchange(float x) {
  if (LANE == 0) of_warp[WARP] = x;
  __syncthreads();
  x = LANE < WARPS ? of_warp[LANE] : Op::none;
  __syncthreads();
  return x;
}

template <class Op, int N, class X> INLINE float reduce(int cols, X x) {
  float own = Op::none;
  EACH(N, cols) own = Op::of(own, x(i, c));
  return over_warp<Op>(exchange<Op>(over_warp<Op>(own)));
}

// Reduces the run of columns that have the same number in groups as column c.
template <class Op> OUTLINE float over_group(const float* x, const float* groups, int c, int cols) {
  while (c > 0 && groups[c - 1] == groups[c]) c--;
  float total = x[c];
  for (c++; c < cols && groups[c] == groups[c - 1]; c++) total = Op::of(total, x[c]);
  return total;
}

// Running sums, from the left if Way is 1 and from the right if it is −1.
template <int Way, int N, class X> INLINE void scan(float (&out)[N], int cols, X x) {
  float carry = 0;
  for (int n = 0; n < N; n++) {
    int i = Way > 0 ? n : N - 1 - n, c = threadIdx.x + i * blockDim.x;
    float sum = c < cols ? x(i, c) : 0;
    for (int d = 1; d < 32; d *= 2) {
      int from = LANE - Way * d;
      float other = __shfl_sync(WHOLE_WARP, sum, from & 31);
      if (0 <= from && from < 32) sum += other;
    }
    float totals = exchange<Sum>(__shfl_sync(WHOLE_WARP, sum, Way > 0 ? 31 : 0));
    out[i] = carry + over_warp<Sum>(Way * LANE < Way * WARP ? totals : 0) + sum;
    if (n < N - 1) carry += over_warp<Sum>(totals);
  }
}

// Products

OUTLINE float add_terms(float sum, int count, const float* column, int cols) {
#pragma unroll 8
  for (int t = 0; t < count; t++) sum += terms[t].factor * column[(u64)terms[t].row * cols];
  return sum;
}

// Adds factor × right to sum. The block lists the factors that are not zero, and then each thread
// adds its columns of the listed rows.
template <int K, int N, class X> INLINE void add_rows(float (&sum)[N], int depth, int cols, const float* right, X factor) {
  for (int i = 0, k = threadIdx.x; i < K; i++, k += blockDim.x) {
    float own = k < depth ? factor(i, k) : 0;
    word listed = __ballot_sync(WHOLE_WARP, own != 0);
    float counts = exchange<Sum>(__popc(listed));
    int before = over_warp<Sum>(LANE < WARP ? counts : 0), count = over_warp<Sum>(counts);
    if (own != 0) terms[before + __popc(listed & ((1u << LANE) - 1))] = Term{k, own};
    __syncthreads();
    for (int j = 0, c = cols == 1 ? 0 : threadIdx.x; j < N; j++, c += blockDim.x)
      if (c < cols) sum[j] = add_terms(sum[j], count, right + c, cols);
  }
}

// Sums 32 columns in each block. Each warp takes a share of the rows.
INLINE void column_sums(float* out, const float* x, int rows, int cols) {
  int c = blockIdx.x * 32 + LANE;
  float sum = 0;
  if (c < cols) for (u64 row = WARP; row < rows; row += WARPS) sum += x[row * cols + c];
  terms[threadIdx.x].factor = sum;
  __syncthreads();
  if (WARP == 0 && c < cols) {
    for (int w = 1; w < WARPS; w++) sum += terms[w * 32 + LANE].factor;
    out[c] = sum;
  }
  __syncthreads();
}
