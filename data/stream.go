package data

import "math/bits"

const blockWords = 1 << 12

// bitStream is a sequence of bits that grows a block at a time. Nothing is copied as it grows, and a block
// of zeros takes no memory, so that follows what was really read rather than what a header claims.
type bitStream struct {
	blocks []*[blockWords]uint64
	length uint64
}

func (s *bitStream) or(i, w uint64) {
	if w == 0 {
		return
	}
	block := int(i / blockWords)
	if s.blocks = padded(s.blocks, block+1); s.blocks[block] == nil {
		s.blocks[block] = new([blockWords]uint64)
	}
	s.blocks[block][i%blockWords] |= w
}

func (s *bitStream) word(i uint64) uint64 {
	if i/blockWords >= uint64(len(s.blocks)) || s.blocks[i/blockWords] == nil {
		return 0
	}
	return s.blocks[i/blockWords][i%blockWords]
}

// padded appends zeros until there are n elements.
func padded[T any](s []T, n int) []T {
	if n <= len(s) {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}

// push appends the low n bits of w, whose other bits must be zero.
func (s *bitStream) push(w uint64, n int) {
	if i, shift := s.length/64, s.length%64; w != 0 {
		s.or(i, w<<shift)
		s.or(i+1, w>>(64-shift))
	}
	s.length += uint64(n)
}

// mark sets the bit at a position.
func (s *bitStream) mark(at uint64) { s.or(at/64, 1<<(at%64)) }

// read returns the n ≤ 64 bits from position at.
func (s *bitStream) read(at uint64, n int) uint64 {
	i, shift := at/64, at%64
	return (s.word(i)>>shift | s.word(i+1)<<(64-shift)) & (1<<n - 1)
}

// table gathers the stream into rows: cell (r, c) is the bit at r*step + offsets[c].
func (s *bitStream) table(rows int, step uint64, offsets []uint64) *Table {
	if step == 1 {
		return s.transposed(rows, offsets)
	}
	// Neighbours in the stream that share a word of the table move together.
	var starts []int
	for c := range offsets {
		if c%64 == 0 || offsets[c] != offsets[c-1]+1 {
			starts = append(starts, c)
		}
	}
	starts = append(starts, len(offsets))
	t := NewTable(rows, len(offsets))
	for r := range rows {
		row := t.Row(r)
		for i, c := range starts[:len(starts)-1] {
			row[c/64] |= s.read(uint64(r)*step+offsets[c], starts[i+1]-c) << (c % 64)
		}
	}
	return t
}

// transposed is table for a stream that goes down each column in turn.
func (s *bitStream) transposed(rows int, offsets []uint64) *Table {
	t := NewTable(rows, len(offsets))
	for first := 0; first < rows; first += 64 {
		for c, offset := range offsets {
			for ones := s.read(offset+uint64(first), min(64, rows-first)); ones != 0; ones &= ones - 1 {
				t.words[(first+bits.TrailingZeros64(ones))*t.stride+c/64] |= 1 << (c % 64)
			}
		}
	}
	return t
}
