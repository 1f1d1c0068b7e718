// Runs the threads of a block as fibres. One warp runs until it reaches a barrier before the next
// starts, which is as far apart as a GPU may let them get, so a missing barrier changes the result in
// one order or the other.
#include <setjmp.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <functional>

struct Index { unsigned x; };
extern "C" { Index threadIdx, blockIdx, blockDim, gridDim; }

namespace {
enum Reached { Swap, Barrier, End };
const size_t stack_bytes = 128 << 10;

jmp_buf scheduler, threads[1024];
unsigned made, given[32], taken[32];
Reached reached;
const std::function<void()>* kernel;

void pause(Reached where) {
  reached = where;
  if (!_setjmp(threads[threadIdx.x])) _longjmp(scheduler, 1);
}

void fibre() {
  for (;;) {
    pause(End);
    (*kernel)();
  }
}

// Contexts make a system call at each switch, so they only start a fibre.
void make_fibre() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {malloc(stack_bytes), 0, stack_bytes};
  makecontext(&context, fibre, 0);
  threadIdx.x = made++;
  if (!_setjmp(scheduler)) setcontext(&context);
}

Reached resume(unsigned thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(threads[thread], 1);
  return reached;
}

// Runs f for 0 to n − 1 in either order. All must stop at the same kind of place.
template <class F> Reached together(unsigned n, bool reverse, F f) {
  Reached first = f(reverse ? n - 1 : 0);
  for (unsigned i = 1; i < n; i++) {
    if (f(reverse ? n - 1 - i : i) != first) {
      fputs("double: the threads of a block diverged at a barrier or a shuffle\n", stderr);
      abort();
    }
  }
  return first;
}

Reached run_warp(unsigned warp, bool reverse) {
  for (;;) {
    Reached where = together(32, reverse, [&](unsigned lane) { return resume(32 * warp + lane); });
    if (where != Swap) return where;
    std::copy(given, given + 32, taken);
  }
}
}  // namespace

extern "C" void wait_for_block() { pause(Barrier); }

extern "C" const unsigned* swap_in_warp(unsigned own) {
  given[threadIdx.x % 32] = own;
  pause(Swap);
  return taken;
}

void run_grid(unsigned blocks, unsigned size, bool reverse, const std::function<void()>& body) {
  while (made < size) make_fibre();
  kernel = &body, gridDim.x = blocks, blockDim.x = size;
  for (unsigned b = 0; b < blocks; b++) {
    blockIdx.x = reverse ? blocks - 1 - b : b;
    while (together(size / 32, reverse, [&](unsigned warp) { return run_warp(warp, reverse); }) != End) {}
  }
}
