//go:build nvidia

package cuda_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/graph/device"
	"github.com/harmonium/harmonium/internal/conformance"
)

// These tests need the real NVRTC, and no GPU.

func TestNVRTCCompilesEveryKernel(t *testing.T) {
	done := map[string]bool{}
	for _, trial := range trials() {
		m, err := cuda.Generate(trial.Build(rand.New(rand.NewPCG(1, 2)), trial.size))
		conformance.Must(t, err)
		if done[m.Source] {
			continue
		}
		done[m.Source] = true
		for _, arch := range []string{"sm_75", "sm_90"} {
			t.Run(fmt.Sprint(trial.Name, trial.size, arch), func(t *testing.T) {
				t.Parallel()
				if cubin, err := cuda.CompileSource(m.Source, arch); err != nil || !strings.HasPrefix(cubin, "\x7fELF") {
					t.Error("no cubin:", err)
				}
			})
		}
	}
}

func TestNVRTCErrorsHoldTheLog(t *testing.T) {
	if _, err := cuda.CompileSource("__global__ void f() { undeclared(); }", "sm_90"); err == nil || !strings.Contains(err.Error(), "undeclared") {
		t.Errorf("got %v", err)
	}
}

func TestNoDriverMeansTheCPU(t *testing.T) {
	_, err := device.Open("cuda", 0)
	if err == nil {
		t.Skip("this machine has a GPU")
	}
	if !errors.Is(err, cuda.ErrUnavailable) || !strings.Contains(err.Error(), "install") && !strings.Contains(err.Error(), "nvidia-smi") {
		t.Errorf("got %v", err)
	}
	if b, err := device.Open("auto", 0); err != nil || !strings.HasPrefix(b.Name(), "cpu/") {
		t.Errorf("auto gave %v and %v", b, err)
	}
}
