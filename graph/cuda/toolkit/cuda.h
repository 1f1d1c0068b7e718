// Stands before the toolkit's cuda.h on the include path. CUDA 13 changed five calls that
// gorgonia.org/cu wraps; the driver still has their earlier forms.
#include_next <cuda.h>

#if CUDA_VERSION >= 13000 && !defined(HARMONIUM_EARLIER_CALLS)
#define HARMONIUM_EARLIER_CALLS
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate_v2
CUresult cuCtxCreate(CUcontext*, unsigned int, CUdevice);
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode*, const CUgraphNode*, size_t);
CUresult cuGraphGetEdges(CUgraph, CUgraphNode*, CUgraphNode*, size_t*);
#endif
