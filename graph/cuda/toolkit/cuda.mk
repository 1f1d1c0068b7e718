# The CUDA build and its tests. CUDA_HOME names a toolkit. Without one, micromamba fetches the headers
# and NVRTC of CUDA_VERSION, 12 or 13, from conda-forge.
CUDA_VERSION ?= 13
CUDA_BUILD := $(CURDIR)/build/cuda$(CUDA_VERSION)
CUDA_HOME ?= $(or $(wildcard /usr/local/cuda),$(CUDA_BUILD)/toolkit)
CUDA_PACKAGES_12 := cuda-nvrtc=12.6 cuda-nvrtc-dev=12.6 cuda-cudart-dev_linux-64=12.6 cuda-crt-dev_linux-64=12.6 cuda-cccl_linux-64=12.6 libcublas-dev=12.6
CUDA_PACKAGES_13 := cuda-nvrtc=13.0.88 cuda-nvrtc-dev=13.0.88 cuda-cudart-dev_linux-64=13.0.96 cuda-crt-dev_linux-64=13.0.88 cuda-cccl_linux-64=13.0 libcublas-dev=13.1.0.3

CUDA_INCLUDE = $(firstword $(wildcard $(CUDA_HOME)/targets/*/include) $(CUDA_HOME)/include)
CUDA_CFLAGS = -I$(CURDIR)/graph/cuda/toolkit -I$(CUDA_INCLUDE) -Wno-deprecated-declarations
CUDA_ENV = CGO_ENABLED=1 CGO_CFLAGS="-O2 $(CUDA_CFLAGS)" CGO_LDFLAGS="-L$(CUDA_BUILD)"
CUDA_GO = -tags nvidia -trimpath
FORWARDER := $(CUDA_BUILD)/libcuda.a
DOUBLE := $(CUDA_BUILD)/double
WITH_DOUBLE := LD_LIBRARY_PATH=$(DOUBLE) DOUBLE_CACHE=$(DOUBLE)

.PHONY: cuda test-cuda lint-cuda gpu-check

cuda: $(FORWARDER)
	$(CUDA_ENV) go build $(CUDA_GO) -o harmonium .

test-cuda: $(FORWARDER) $(DOUBLE)/libcuda.so.1
	$(CUDA_ENV) go test $(CUDA_GO) -c -o $(CUDA_BUILD)/cuda.test ./graph/cuda
	$(MAKE) -j2 -O test-cuda-nvrtc test-cuda-forwards test-cuda-reverse test-cuda-double

.PHONY: test-cuda-nvrtc test-cuda-forwards test-cuda-reverse test-cuda-double
test-cuda-nvrtc:
	CUDA_HOME=$(CUDA_HOME) $(CUDA_BUILD)/cuda.test -test.run '^Test(NVRTC|NoDriver)'
test-cuda-forwards:
	$(WITH_DOUBLE) $(CUDA_BUILD)/cuda.test -test.run '^TestDevice'
test-cuda-reverse:
	$(WITH_DOUBLE) DOUBLE_REVERSE=1 $(CUDA_BUILD)/cuda.test -test.run '^TestDevice'
test-cuda-double:
	$(WITH_DOUBLE) $(CUDA_BUILD)/cuda.test -test.run '^TestDouble'

lint-cuda: $(FORWARDER) $(LINTER)
	$(CUDA_ENV) go vet -tags nvidia ./graph/cuda
	$(CUDA_ENV) $(LINTER) run --build-tags nvidia ./graph/cuda

gpu-check: $(FORWARDER)
	rm -rf build/gpu-check && mkdir -p build/gpu-check
	$(CUDA_ENV) go test $(CUDA_GO) -ldflags='-s -w' -c -o build/gpu-check/conformance ./graph/cuda
	$(CUDA_ENV) go build $(CUDA_GO) -ldflags='-s -w' -o build/gpu-check/bench ./internal/bench
	install graph/cuda/toolkit/gpu-check.sh build/gpu-check/run
	tar -C build -czf build/gpu-check.tar.gz gpu-check
	@echo "Copy build/gpu-check.tar.gz to the GPU machine, and run: tar xzf gpu-check.tar.gz && gpu-check/run"

$(CUDA_BUILD)/toolkit:
	@command -v micromamba >/dev/null || { echo "No CUDA toolkit: set CUDA_HOME to one, or install micromamba to fetch it."; exit 1; }
	micromamba create -y -q -p $@ -c conda-forge --no-deps $(CUDA_PACKAGES_$(CUDA_VERSION))

$(FORWARDER): graph/cuda/toolkit/forward.c graph/cuda/toolkit/cuda.h | $(CUDA_HOME)
	mkdir -p $(@D)
	echo '#include <cuda.h>' | $(CC) $(CUDA_CFLAGS) -E -P - | grep -ow 'cu[A-Z][A-Za-z0-9_]*' | sort -u | grep -vx cuInit | sed 's/.*/FORWARD(&)/' >$(@D)/calls.h
	$(CC) -O2 -fPIC -fvisibility=hidden -I$(@D) -c $< -o $(@D)/forward.o
	$(AR) rcs $@ $(@D)/forward.o

# One library answers to all three names.
$(DOUBLE)/libcuda.so.1: $(wildcard graph/cuda/testdata/*) | $(CUDA_HOME)
	rm -rf $(@D) && mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -U_FORTIFY_SOURCE -shared -fPIC -Wl,-soname,libcuda.so.1 -I$(CUDA_INCLUDE) \
		-DBLOCK_HEADER='"$(CURDIR)/graph/cuda/testdata/block.h"' -DDOUBLE_LINK='"$@ -lgcc"' $(filter %.cpp,$^) -o $@
	ln -s libcuda.so.1 $(@D)/libnvrtc.so.13
	ln -s libcuda.so.1 $(@D)/libcublas.so.13
