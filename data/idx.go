package data

import (
	"encoding/binary"
	"io"
)

// idxKind returns the type of number in an IDX file that starts with head, or "" for any other file.
func idxKind(head []byte) string {
	if len(head) < 4 || head[0] != 0 || head[1] != 0 {
		return ""
	}
	return map[byte]string{0x08: "u1", 0x09: "i1", 0x0b: "i2", 0x0c: "i4", 0x0d: "f4", 0x0e: "f8"}[head[2]]
}

// readIDX reads MNIST's format: two zero bytes, a type, the number of axes, their lengths and the numbers.
func readIDX(r io.Reader, u rules) (*Set, error) {
	word := make([]byte, 4)
	if err := readFull(r, word); err != nil {
		return nil, err
	}
	a := array{kind: idxKind(word), order: binary.BigEndian, shape: make([]int, word[3])}
	for i := range a.shape {
		if err := readFull(r, word); err != nil {
			return nil, err
		}
		a.shape[i] = int(a.order.Uint32(word))
	}
	return a.readAll(r, u)
}
