package graph

import "math/bits"

// Clock selects the random numbers of one step of a program.
type Clock struct{ Seed, Step uint64 }

// The constants of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), for back ends that generate it.
const (
	PhiloxRounds = 10
	PhiloxMul0   = 0xD2511F53
	PhiloxMul1   = 0xCD9E8D57
	PhiloxBump0  = 0x9E3779B9
	PhiloxBump1  = 0xBB67AE85
)

// Philox maps a counter and a key to four random words.
func Philox(c [4]uint32, key uint64) [4]uint32 {
	k0, k1 := uint32(key), uint32(key>>32)
	c0, c1, c2, c3 := c[0], c[1], c[2], c[3]
	for range PhiloxRounds {
		hi0, lo0 := bits.Mul32(PhiloxMul0, c0)
		hi1, lo1 := bits.Mul32(PhiloxMul1, c2)
		c0, c1, c2, c3 = hi1^c1^k0, lo1, hi0^c3^k1, lo0
		k0, k1 = k0+PhiloxBump0, k1+PhiloxBump1
	}
	return [4]uint32{c0, c1, c2, c3}
}

// Counter returns the Philox counter of one block of four numbers in a row. Streams get 20 bits and
// steps 44.
func (k Clock) Counter(stream uint32, row, block int) [4]uint32 {
	return [4]uint32{uint32(block), uint32(row), uint32(k.Step), uint32(k.Step>>32)<<20 | stream}
}

// Uniform defines the number in [0, 1) that every back end draws for an element. Eight blocks fill 32
// columns: block i gives columns 2i and 2i+1 of the first 16 and of the second 16, which is where
// vector multiplication leaves them.
func (k Clock) Uniform(stream uint32, row, col int) float32 {
	words := Philox(k.Counter(stream, row, col/32*8+col%16/2), k.Seed)
	return Unit(words[col%32/16*2+col%2])
}

// Unit maps a random word to [0, 1) by its top 24 bits.
func Unit(word uint32) float32 { return float32(word>>8) / (1 << 24) }

// Derive returns a seed for one purpose that is independent of seed and of those for other purposes.
func Derive(seed uint64, purpose string, index int) uint64 {
	for _, b := range []byte(purpose) {
		w := Philox([4]uint32{uint32(b), uint32(index), uint32(uint64(index) >> 32)}, seed)
		seed = uint64(w[0])<<32 | uint64(w[1])
	}
	return seed
}
