//go:build nvidia

package cuda

// This file holds the calls that gorgonia.org/cu lacks. NVRTC and cuBLAS are loaded at run time, so
// that the program starts without them.

/*
#cgo LDFLAGS: -ldl
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdlib.h>

// Calls a function of a loaded library, with the types that its header declares.
#define CALL(library, name, ...) ((__typeof__(name)*)dlsym(library, #name))(__VA_ARGS__)

// Returns null, with the cubin in *out, or else what went wrong, with the log there if there is one.
static const char* compile(void* nvrtc, const char* source, const char* arch, char** out, size_t* size) {
	nvrtcProgram program;
	nvrtcResult r = CALL(nvrtc, nvrtcCreateProgram, &program, source, "harmonium.cu", 0, NULL, NULL);
	if (r) return CALL(nvrtc, nvrtcGetErrorString, r);
	const char* options[] = {arch, "--std=c++17"};
	if (!(r = CALL(nvrtc, nvrtcCompileProgram, program, 2, options))) {
		if (!(r = CALL(nvrtc, nvrtcGetCUBINSize, program, size))) r = CALL(nvrtc, nvrtcGetCUBIN, program, *out = malloc(*size));
	} else if (!CALL(nvrtc, nvrtcGetProgramLogSize, program, size)) {
		CALL(nvrtc, nvrtcGetProgramLog, program, *out = calloc(*size, 1));
	}
	CALL(nvrtc, nvrtcDestroyProgram, &program);
	return r ? CALL(nvrtc, nvrtcGetErrorString, r) : NULL;
}

static cublasStatus_t open_blas(void* cublas, cublasHandle_t* handle, void* stream) {
	cublasStatus_t r = CALL(cublas, cublasCreate_v2, handle);
	if (r) *handle = NULL;
	return r ? r : CALL(cublas, cublasSetStream_v2, *handle, (cudaStream_t)stream);
}

static void close_blas(void* cublas, cublasHandle_t handle) { CALL(cublas, cublasDestroy_v2, handle); }

// out = left × right, row by row. cuBLAS goes column by column, and so sees outᵀ = rightᵀ × leftᵀ.
static cublasStatus_t multiply(void* cublas, cublasHandle_t handle, cudaDataType type, int rows, int depth, int cols,
                               CUdeviceptr out, CUdeviceptr left, CUdeviceptr right, int right_stride) {
	const float one = 1, zero = 0;
	return CALL(cublas, cublasGemmEx, handle, CUBLAS_OP_N, CUBLAS_OP_N, cols, rows, depth, &one, (void*)right, type, right_stride,
	            (void*)left, type, depth, &zero, (void*)out, CUDA_R_32F, cols, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/harmonium/harmonium/graph/plan"
)

var errNoGPU = errors.New("the NVIDIA driver finds no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the device cpu")

// A process loads each library once, and keeps it.
var (
	nvrtc  = sync.OnceValues(func() (unsafe.Pointer, error) { return loadLibrary("nvrtc", "cuda-nvrtc") })
	cublas = sync.OnceValues(func() (unsafe.Pointer, error) { return loadLibrary("cublas", "libcublas") })
)

func startDriver() error {
	switch r := C.cuInit(0); r {
	case C.CUDA_SUCCESS:
		return nil
	case C.CUDA_ERROR_STUB_LIBRARY:
		return errors.New("there is no NVIDIA driver (libcuda.so.1): install one, or use the device cpu")
	case C.CUDA_ERROR_NO_DEVICE:
		return errNoGPU
	default:
		return fmt.Errorf("the NVIDIA driver did not start (error %d): check nvidia-smi, or use the device cpu", r)
	}
}

// loadLibrary takes the newest version that the driver can run, from the loader's path or a toolkit.
func loadLibrary(name, condaPackage string) (unsafe.Pointer, error) {
	folders := []string{""}
	for _, root := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CONDA_PREFIX"), "/usr/local/cuda"} {
		if root != "" {
			folders = append(folders, filepath.Join(root, "lib64"), filepath.Join(root, "lib"))
		}
	}
	for _, version := range []int{13, 12} {
		if driver := cu.Version(); driver > 0 && driver < 1000*version {
			continue
		}
		for _, folder := range folders {
			path := C.CString(filepath.Join(folder, fmt.Sprintf("lib%s.so.%d", name, version)))
			library := C.dlopen(path, C.RTLD_NOW)
			C.free(unsafe.Pointer(path))
			if library != nil {
				return library, nil
			}
		}
	}
	return nil, fmt.Errorf("lib%s.so is missing: install the CUDA toolkit or conda-forge's %s, in version 12 or 13 and no newer than the driver, and set CUDA_HOME to its folder", name, condaPackage)
}

// compile returns a cubin. Unlike PTX, that also loads on a driver of an older minor version.
func compile(source, arch string) (string, error) {
	library, err := nvrtc()
	if err != nil {
		return "", err
	}
	text, option := C.CString(source), C.CString("--gpu-architecture="+arch)
	var out *C.char
	var size C.size_t
	failure := C.compile(library, text, option, &out, &size) //nolint:gocritic // it finds fault with cgo's pointer check
	defer func() {
		for _, p := range []*C.char{text, option, out} {
			C.free(unsafe.Pointer(p))
		}
	}()
	if failure == nil {
		return C.GoStringN(out, C.int(size)), nil
	}
	log := ""
	if out != nil {
		log = C.GoStringN(out, C.int(size)-1)
	}
	return "", fmt.Errorf("%s for %s; if NVRTC does not know that GPU, install a version that does: %s", C.GoString(failure), arch, log)
}

// blas is a cuBLAS handle. With one for each stream, results do not depend on what else is running.
type blas struct {
	library unsafe.Pointer
	handle  C.cublasHandle_t
}

func (b *blas) open(stream cu.Stream) (err error) {
	if b.handle != nil {
		return nil
	}
	if b.library, err = cublas(); err != nil {
		return err
	}
	var handle C.cublasHandle_t
	status := C.open_blas(b.library, &handle, unsafe.Pointer(stream.C())) //nolint:gocritic // as in compile
	b.handle = handle
	return blasError(status)
}

func (b *blas) close() {
	if b.handle != nil {
		C.close_blas(b.library, b.handle)
		b.handle = nil
	}
}

func (b *blas) multiply(v *plan.Value, out, left, right cu.DevicePtr) error {
	kind, depth, stride := C.cudaDataType(C.CUDA_R_32F), v.Args[0].Cols, v.Cols
	if v.Args[0].Op == plan.HalfBits {
		kind, depth, stride = C.CUDA_R_16F, 2*padded(depth), padded(stride)
	}
	return blasError(C.multiply(b.library, b.handle, kind, C.int(v.Rows), C.int(depth), C.int(v.Cols),
		C.CUdeviceptr(out), C.CUdeviceptr(left), C.CUdeviceptr(right), C.int(stride)))
}

func blasError(status C.cublasStatus_t) error {
	switch status {
	case C.CUBLAS_STATUS_SUCCESS:
		return nil
	case C.CUBLAS_STATUS_ALLOC_FAILED:
		return cu.OutOfMemory
	}
	return fmt.Errorf("cuBLAS returned status %d", status)
}
