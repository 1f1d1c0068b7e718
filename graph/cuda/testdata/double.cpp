// A test double of the driver, NVRTC and cuBLAS, compiled against their real headers. Its "cubin" is
// the source, which it compiles with g++. It holds callers to the documented rules, and runs a
// stream's work only when something waits for it. It says nothing of speed or of memory ordering.
//
//   DOUBLE_CACHE         folder for compiled modules (required)
//   DOUBLE_REVERSE       if 1, blocks, warps and lanes run from last to first
//   DOUBLE_GPUS          how many there are (default 1)
//   DOUBLE_MEMORY        the largest allocation, in bytes
//   DOUBLE_FAULT         if 1, kernels fault
//   DOUBLE_DROP_BARRIER  n takes the n-th barrier out of each module
//   DOUBLE_TRACE         file that gets a line for each call of interest, with its GPU
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

void run_grid(unsigned blocks, unsigned size, bool reverse, const std::function<void()>& body);

struct CUctx_st { int gpu; };
struct CUstream_st { CUcontext context; std::vector<std::function<CUresult()>> work; };
struct CUmod_st { CUcontext context; std::string source; void* library; };
struct CUfunc_st { CUcontext context; void (*call)(const unsigned long long*); unsigned arguments, bound; };
struct cublasContext { CUcontext context; CUstream stream; };
struct _nvrtcProgram { std::string source; };

namespace {
struct Allocation { size_t size; CUcontext context; };

std::mutex device;
bool started;
CUctx_st contexts[] = {{0}, {1}, {2}, {3}};
thread_local CUcontext current;
std::map<CUdeviceptr, Allocation, std::greater<>> allocations;

long setting(const char* name, long otherwise) {
  const char* text = getenv(name);
  return text && *text ? atol(text) : otherwise;
}

void trace(const char* call) {
  if (const char* path = getenv("DOUBLE_TRACE"); path && *path) std::ofstream(path, std::ios::app) << call << ' ' << current->gpu << '\n';
}

bool allocated(CUdeviceptr start, size_t size) {
  auto at = allocations.lower_bound(start);
  return at != allocations.end() && at->second.context == current && start + size <= at->first + at->second.size;
}

CUresult drain(CUstream stream) {
  CUresult result = CUDA_SUCCESS;
  for (auto& f : stream->work) result = result ? result : f();
  stream->work.clear();
  return result;
}

std::string without_barrier(std::string source, long n) {
  const std::string barrier = "__syncthreads();";
  for (size_t at = 0; n > 0 && (at = source.find(barrier, at + 1)) != source.npos;)
    if (--n == 0) source.replace(at, barrier.size(), ";");
  return source;
}

void* build(std::string source) {
  const std::string mark = "__global__ void __launch_bounds__(";
  std::string calls;
  for (size_t at = 0; (at = source.find(mark, at + 1)) != source.npos;) {
    size_t first = source.find(") ", at) + 2;
    std::string name = source.substr(first, source.find('(', first) - first);
    calls += "extern \"C\" void call_" + name + "(const unsigned long long* a) { call(" + name + ", a); }\n";
  }
  source = "#include \"" BLOCK_HEADER "\"\n" + without_barrier(source, setting("DOUBLE_DROP_BARRIER", 0)) + calls;
  std::string path = std::string(getenv("DOUBLE_CACHE")) + "/" + std::to_string(std::hash<std::string>()(source)) + ".so";
  if (access(path.c_str(), R_OK)) {
    std::string own = path + std::to_string(getpid());
    FILE* compiler = popen(("g++ -std=c++17 -w -shared -fPIC -nostdlib -x c++ - -x none -o '" + own + "' -lm " DOUBLE_LINK).c_str(), "w");
    fputs(source.c_str(), compiler);
    if (pclose(compiler) || rename(own.c_str(), path.c_str())) return nullptr;
  }
  return dlopen(path.c_str(), RTLD_NOW);
}
}  // namespace

#define REQUIRE(condition, error) if (!(condition)) return error
#define IN_CONTEXT std::lock_guard lock(device); REQUIRE(current, CUDA_ERROR_INVALID_CONTEXT)
#define ON_STREAM IN_CONTEXT; REQUIRE(stream && stream->context == current, CUDA_ERROR_INVALID_HANDLE)

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  started = setting("DOUBLE_GPUS", 1) > 0;
  return started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) { return *version = 13000, CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int* count) {
  REQUIRE(started, CUDA_ERROR_NOT_INITIALIZED);
  return *count = setting("DOUBLE_GPUS", 1), CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* gpu, int ordinal) { return *gpu = ordinal, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  return *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0, CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice gpu) { return *context = &contexts[gpu], CUDA_SUCCESS; }

CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  IN_CONTEXT;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
  trace("stream");
  return *stream = new CUstream_st{current}, CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ON_STREAM;
  trace("destroy");
  return delete stream, CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ON_STREAM;
  trace("wait");
  return drain(stream);
}

CUresult cuMemAlloc(CUdeviceptr* start, size_t size) {
  IN_CONTEXT;
  REQUIRE(size > 0, CUDA_ERROR_INVALID_VALUE);
  REQUIRE((long)size <= setting("DOUBLE_MEMORY", 1L << 32), CUDA_ERROR_OUT_OF_MEMORY);
  trace("allocate");
  *start = (CUdeviceptr)memset(aligned_alloc(256, (size + 255) / 256 * 256), 0xff, size);  // NaN
  allocations[*start] = {size, current};
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr start) {
  IN_CONTEXT;
  REQUIRE(allocations.erase(start), CUDA_ERROR_INVALID_VALUE);
  trace("free");
  return free((void*)start), CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  ON_STREAM;
  REQUIRE(allocated(to, size), CUDA_ERROR_INVALID_VALUE);
  stream->work.push_back([=] { return memset((void*)to, value, size), CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  ON_STREAM;
  REQUIRE(allocated(to, size), CUDA_ERROR_INVALID_VALUE);
  trace("copy");
  stream->work.push_back([=] { return memcpy((void*)to, from, size), CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  ON_STREAM;
  REQUIRE(allocated(from, size), CUDA_ERROR_INVALID_VALUE);
  trace("copy");
  stream->work.push_back([=] { return memcpy(to, (void*)from, size), CUDA_SUCCESS; });
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  IN_CONTEXT;
  trace("module");
  *module = new CUmod_st{current, (const char*)image, build((const char*)image)};
  return (*module)->library ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  IN_CONTEXT;
  void* call = dlsym(module->library, ("call_" + std::string(name)).c_str());
  REQUIRE(call, CUDA_ERROR_NOT_FOUND);
  const std::string& s = module->source;
  size_t first = s.find(") " + std::string(name) + "(");
  unsigned commas = std::count(&s[first], &s[s.find('{', first)], ',');
  *function = new CUfunc_st{module->context, (void (*)(const unsigned long long*))call, commas + 1, (unsigned)atoi(&s[s.rfind('(', first) + 1])};
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned size, unsigned block_y, unsigned block_z,
                        unsigned shared, CUstream stream, void** parameters, void** extra) {
  ON_STREAM;
  REQUIRE(f->context == current, CUDA_ERROR_INVALID_HANDLE);
  REQUIRE(0 < blocks && blocks < 1u << 31 && 0 < size && size <= std::min(f->bound, 1024u) && size % 32 == 0, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(grid_y * grid_z * block_y * block_z == 1 && !shared && !extra, CUDA_ERROR_NOT_SUPPORTED);
  trace("launch");
  std::vector<unsigned long long> arguments;
  for (unsigned i = 0; i < f->arguments; i++) arguments.push_back(*(unsigned long long*)parameters[i]);
  stream->work.push_back([=] {
    REQUIRE(!setting("DOUBLE_FAULT", 0), CUDA_ERROR_ILLEGAL_ADDRESS);
    return run_grid(blocks, size, setting("DOUBLE_REVERSE", 0), [&] { f->call(arguments.data()); }), CUDA_SUCCESS;
  });
  return CUDA_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* p, const char* source, const char*, int, const char* const*, const char* const*) {
  return *p = new _nvrtcProgram{source}, NVRTC_SUCCESS;
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram, int, const char* const*) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram p, size_t* size) { return *size = p->source.size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram p, char* cubin) { return strcpy(cubin, p->source.c_str()), NVRTC_SUCCESS; }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* p) { return delete *p, NVRTC_SUCCESS; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  REQUIRE(current, CUBLAS_STATUS_NOT_INITIALIZED);
  return *handle = new cublasContext{current}, CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) { return handle->stream = stream, CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasDestroy(cublasHandle_t handle) { return delete handle, CUBLAS_STATUS_SUCCESS; }

// C (m×n) = alpha × A (m×k) × B (k×n), all column by column.
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType type, int lda, const void* b, cudaDataType type_b, int ldb, const void* beta,
                            void* c, cudaDataType type_c, int ldc, cublasComputeType_t compute, cublasGemmAlgo_t) {
  std::lock_guard lock(device);
  size_t width = type == CUDA_R_16F ? 2 : 4;
  REQUIRE(handle->context == current && handle->stream, CUBLAS_STATUS_NOT_INITIALIZED);
  REQUIRE(op_a == CUBLAS_OP_N && op_b == CUBLAS_OP_N && type == type_b && type_c == CUDA_R_32F && compute == CUBLAS_COMPUTE_32F && *(float*)beta == 0,
          CUBLAS_STATUS_NOT_SUPPORTED);
  REQUIRE(lda >= m && ldb >= k && ldc >= m, CUBLAS_STATUS_INVALID_VALUE);
  REQUIRE(allocated((CUdeviceptr)a, width * lda * k) && allocated((CUdeviceptr)b, width * ldb * n) && allocated((CUdeviceptr)c, 4ul * ldc * n),
          CUBLAS_STATUS_EXECUTION_FAILED);
  trace(type == CUDA_R_16F ? "gemm16" : "gemm32");
  handle->stream->work.push_back([=, scale = *(float*)alpha] {
    auto widen = [=](const void* x, size_t size) {
      return type == CUDA_R_16F ? std::vector<float>((_Float16*)x, (_Float16*)x + size) : std::vector<float>((float*)x, (float*)x + size);
    };
    std::vector<float> left = widen(a, (size_t)lda * k), right = widen(b, (size_t)ldb * n);
    for (size_t j = 0; j < (size_t)n; j++) {
      float* column = (float*)c + j * ldc;
      std::fill_n(column, m, 0);
      for (size_t l = 0; l < (size_t)k; l++)
        for (int i = 0; i < m; i++) column[i] += scale * left[l * lda + i] * right[j * ldb + l];
    }
    return CUDA_SUCCESS;
  });
  return CUBLAS_STATUS_SUCCESS;
}
