package data

import (
	"encoding/binary"
	"math/bits"
)

// The fast paths. Each packs a row of one very regular form into dst, or reports false and leaves the row,
// with its errors, to the general path.

// lanes describes cells of 1, 2, 4 or 8 bytes, which are packed eight bytes at a time.
type lanes struct {
	count       int    // in eight bytes
	zeros, ones uint64 // eight bytes of cells that are 0, and the lowest bit of each cell
	flip        uint64 // the bits in which a cell that is 1 differs
	gather      uint64 // the factor that moves the lowest bit of each cell to the top
}

// newLanes takes the cells 0 and 1 as little-endian numbers.
func newLanes(size int, zero, one uint64) lanes {
	l := lanes{count: 8 / size, flip: zero ^ one}
	for i := range l.count {
		l.ones |= 1 << (8 * size * i)
		l.gather |= 1 << (64 - l.count + i - 8*size*i)
	}
	l.zeros = l.ones * zero
	return l
}

func (l lanes) pack(dst []uint64, cells []byte) bool {
	var stray uint64
	low, top, step := uint(bits.TrailingZeros64(l.flip))%64, uint(64-l.count)%64, uint(l.count)
	for i := range dst {
		var word uint64
		for c := uint(0); c < 64 && len(cells) > 0; c += step {
			var x uint64
			if len(cells) >= 8 {
				x, cells = binary.LittleEndian.Uint64(cells), cells[8:]
			} else {
				var tail [8]byte
				binary.LittleEndian.PutUint64(tail[:], l.zeros)
				cells = cells[copy(tail[:], cells):]
				x = binary.LittleEndian.Uint64(tail[:])
			}
			x ^= l.zeros
			set := x >> low & l.ones
			stray, word = stray|(x^set*l.flip), word|set*l.gather>>top<<c
		}
		if dst[i] = word; stray != 0 {
			return false
		}
	}
	return true
}

// packDecimals takes cells that differ only in their first digit, such as 0.0 and 1.0 or NumPy's 1.000…e+00.
func packDecimals(dst []uint64, text []byte, width int, separator byte) bool {
	size := (len(text)+1)/width - 1
	if size < 2 || (size+1)*width != len(text)+1 || text[1] != '.' {
		return false
	}
	if _, whole := parseWhole(text[:size]); !whole {
		return false
	}
	clear(dst)
	for c := range width {
		cell := text[c*(size+1):]
		digit := cell[0] - '0'
		if digit > 1 || string(cell[1:size]) != string(text[1:size]) || len(cell) > size && cell[size] != separator {
			return false
		}
		dst[c/64] |= uint64(digit) << (c % 64)
	}
	return true
}
