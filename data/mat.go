package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zlib"
)

// Codes from MathWorks' "MAT-File Format", level 5.
const (
	matHeaderBytes = 128

	miMatrix     = 14
	miCompressed = 15

	mxSparse  = 5
	mxDouble  = 6 // the numeric classes run from here
	mxUint64  = 15
	mxOpaque  = 17
	mxComplex = 0x800
)

var errDamagedMAT = errors.New("is a damaged MATLAB file; save it again with save(FILE, '-v7')")

type matReader struct {
	order     binary.ByteOrder
	rules     rules
	variables []variable
	ofRank    [3]int // how many variables have each rank
}

func readMAT(r io.Reader, u rules) (*Set, error) {
	head := make([]byte, matHeaderBytes)
	if err := readFull(r, head); err != nil {
		return nil, err
	}
	m := matReader{order: binary.LittleEndian, rules: u}
	if string(head[126:]) == "MI" {
		m.order = binary.BigEndian
	}
	if m.order.Uint16(head[124:]) != 0x0100 {
		return nil, errors.New("is a MATLAB v7.3 (HDF5) file; save it again with save(FILE, '-v7')")
	}
	for tag := head[:8]; ; {
		if n, _ := io.ReadFull(r, tag); n == 0 {
			return chooseVariables(m.variables)
		} else if n < len(tag) {
			return nil, errTruncated
		}
		body := &io.LimitedReader{R: r, N: int64(m.order.Uint32(tag[4:]))}
		err := m.element(m.order.Uint32(tag), body)
		if _, skipErr := io.Copy(io.Discard, body); skipErr != nil || body.N > 0 {
			return nil, errTruncated
		}
		if err != nil {
			return nil, errDamagedMAT
		}
	}
}

// element reads one top-level element, which holds one variable.
func (m *matReader) element(kind uint32, r io.Reader) error {
	if kind == miCompressed {
		inflated, err := zlib.NewReader(r)
		if err != nil {
			return err
		}
		var size int64
		if kind, size, r, err = m.open(inflated); err != nil {
			return err
		}
		// Room for padding, and for reaching the checksum at the end.
		r = io.LimitReader(r, size+8)
	}
	if kind != miMatrix {
		return errDamagedMAT
	}
	v, err := m.variable(r)
	if err == nil && v.cells != nil {
		_, err = io.Copy(io.Discard, r)
	}
	m.variables = append(m.variables, v)
	m.ofRank[v.rank]++
	return err
}

// open reads an element's tag and returns where its content is: up to four bytes live in the tag itself.
func (m *matReader) open(r io.Reader) (kind uint32, size int64, content io.Reader, err error) {
	tag := make([]byte, 8)
	err = readFull(r, tag)
	if kind = m.order.Uint32(tag); kind>>16 != 0 {
		return kind & 0xffff, int64(kind >> 16), bytes.NewReader(tag[4:]), err
	}
	return kind, int64(m.order.Uint32(tag[4:])), r, err
}

// field returns the content of a short element, such as a name.
func (m *matReader) field(r io.Reader) ([]byte, error) {
	_, size, content, err := m.open(r)
	if err != nil || size > 1<<12 {
		return nil, errDamagedMAT
	}
	buf := make([]byte, size)
	if content == r {
		buf = make([]byte, (size+7)&^7)
	}
	return buf[:size], readFull(content, buf)
}

func (m *matReader) variable(r io.Reader) (v variable, err error) {
	flags, err := m.field(r)
	if err != nil || len(flags) < 4 {
		return v, errDamagedMAT
	}
	class := m.order.Uint32(flags) & 0xff
	a := array{order: m.order, columnMajor: true}
	long := 0
	if class != mxOpaque { // objects such as tables have no dimensions
		dims, err := m.field(r)
		if err != nil {
			return v, err
		}
		for ; len(dims) >= 4; dims = dims[4:] {
			a.shape = append(a.shape, int(int32(m.order.Uint32(dims))))
			long += int(bit(m.order.Uint32(dims) > 1))
		}
	}
	name, err := m.field(r)
	v.name = string(name)
	if err != nil || v.name == "" || class < mxSparse || class > mxUint64 {
		v.err = errors.New("is not a numeric matrix; convert it to one and save again")
		return v, err
	}
	v.rank = 1 + int(bit(long > 1))
	switch {
	case class < mxDouble:
		v.err = errors.New("is sparse; convert it with full() and save again")
	case m.order.Uint32(flags)&mxComplex != 0:
		v.err = errors.New("is complex; convert it with real() and save again")
	case m.ofRank[v.rank] == 0 || splitOf(v.name) >= 0: // no other can be chosen
		kind, size, content, err := m.open(r)
		if err != nil {
			return v, err
		}
		a.kind = map[uint32]string{1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}[kind]
		v.cells, v.err = a.read(io.LimitReader(content, size), m.rules)
	}
	return v, nil
}
