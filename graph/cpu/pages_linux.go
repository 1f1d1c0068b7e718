package cpu

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// useHugePages asks for 2 MiB pages, with which a panel of weights spreads evenly over the cache and
// needs one address translation. It is only advice, so a refusal does not matter.
func useHugePages(mem []float32) {
	const page = 2 << 20
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&mem[0])), 4*len(mem))
	if skip := int(-uintptr(unsafe.Pointer(&mem[0])) % page); skip+page <= len(bytes) {
		_ = unix.Madvise(bytes[skip:], unix.MADV_HUGEPAGE)
	}
}
