package data

import "encoding/binary"

// The fast paths for text. Each packs a line of one very regular form into dst, or reports false
// and leaves the line, with its errors, to the general path.

// packDigits takes width single digits 0 or 1 between separators, four at a time.
func packDigits(dst []uint64, text []byte, width int, separator byte) bool {
	if len(text) != 2*width-1 && len(text) != 2*width {
		return false
	}
	const (
		lanes  = 0x0001_0001_0001_0001
		gather = 1<<48 | 1<<33 | 1<<18 | 1<<3 // moves the low bit of each lane into bits 48 to 51
	)
	zeros := lanes * (uint64(separator)<<8 | '0')
	clear(dst)
	var stray uint64
	for c := uint(0); len(text) > 0; c += 4 {
		var x uint64
		if len(text) >= 8 {
			x, text = binary.LittleEndian.Uint64(text)^zeros, text[8:]
		} else {
			var tail [8]byte
			binary.LittleEndian.PutUint64(tail[:], zeros)
			text = text[copy(tail[:], text):]
			x = binary.LittleEndian.Uint64(tail[:]) ^ zeros
		}
		stray |= x
		dst[c/64] |= x * gather >> 48 << (c % 64)
	}
	return stray&^lanes == 0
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
