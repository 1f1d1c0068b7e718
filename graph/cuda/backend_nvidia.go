//go:build nvidia

package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"gorgonia.org/cu"

	"github.com/harmonium/harmonium/graph"
)

// jobsPerGPU small jobs, on streams of their own, fill the gaps between each other's launches.
const jobsPerGPU = 4

// backend compiles for one of the visible GPUs.
type backend struct {
	*gpu
	all  []*gpu
	jobs *sync.Mutex // guards each GPU's count
}

type gpu struct {
	context func() (cu.CUContext, error) // takes GPU memory, so it is made on first use
	arch    string
	running int      // shares that are not done
	modules sync.Map // from source to a func() (cu.Module, error)
}

// Open returns a back end on the visible GPUs, or says what is missing.
func Open() (graph.Backend, error) {
	b, err := open()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return b, nil
}

func open() (backend, error) {
	b := backend{jobs: new(sync.Mutex)}
	if err := startDriver(); err != nil {
		return b, err
	}
	count, err := cu.NumDevices()
	if err != nil {
		return b, err
	}
	if count == 0 {
		return b, errNoGPU
	}
	for i := range count {
		device, err := cu.GetDevice(i)
		if err != nil {
			return b, err
		}
		major, minor, err := device.ComputeCapability()
		if err != nil {
			return b, err
		}
		b.all = append(b.all, &gpu{context: sync.OnceValues(device.RetainPrimaryCtx), arch: fmt.Sprintf("sm_%d%d", major, minor)})
	}
	b.gpu = b.all[0]
	if _, err := nvrtc(); err != nil {
		return b, err
	}
	_, err = cublas()
	return b, err
}

func (b backend) Name() string { return "cuda/" + b.arch }

func (b backend) Slots() int { return jobsPerGPU * len(b.all) }

// Share picks the GPU with the fewest jobs.
func (b backend) Share() (graph.Backend, func()) {
	b.jobs.Lock()
	defer b.jobs.Unlock()
	b.gpu = slices.MinFunc(b.all, func(x, y *gpu) int { return x.running - y.running })
	b.running++
	return b, func() {
		b.jobs.Lock()
		defer b.jobs.Unlock()
		b.running--
	}
}

// do runs f with the GPU's context, which belongs to a thread and not to a goroutine.
func (g *gpu) do(what string, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	context, err := g.context()
	if err == nil {
		err = cu.SetCurrentContext(context)
	}
	if err == nil {
		err = f()
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, cu.OutOfMemory):
		return fmt.Errorf("the GPU ran out of memory while %s: use fewer units, chains or agents, free the GPU, or use the device cpu", what)
	}
	return fmt.Errorf("CUDA failed while %s: %w", what, err)
}

// load compiles source once, however many machines ask for it.
func (g *gpu) load(source string) (cu.Module, error) {
	once, _ := g.modules.LoadOrStore(source, sync.OnceValues(func() (cu.Module, error) {
		cubin, err := compile(source, g.arch)
		if err != nil {
			return cu.Module{}, err
		}
		return cu.LoadData(cubin)
	}))
	module, err := once.(func() (cu.Module, error))()
	if err != nil { // there may be memory next time
		g.modules.Delete(source)
	}
	return module, err
}
