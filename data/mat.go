package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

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

// matVariable is one variable of a file. A fault in it matters only if it turns out to be the data.
type matVariable struct {
	name  string
	rank  int // 2 for a numeric matrix, 1 for a numeric vector or scalar, 0 for anything else
	cells *builder
	err   error
}

type matReader struct {
	order     binary.ByteOrder
	rules     rules
	variables []matVariable
	ofRank    [3]int // how many variables have each rank
}

func matSplits() []string { return []string{"train_data", "val_data", "test_data"} }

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
			return m.choose()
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

func (m *matReader) variable(r io.Reader) (v matVariable, err error) {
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
	case m.ofRank[v.rank] == 0 || slices.Contains(matSplits(), v.name): // no other can be chosen
		kind, size, content, err := m.open(r)
		if err != nil {
			return v, err
		}
		a.kind = map[uint32]string{1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}[kind]
		v.cells, v.err = a.read(io.LimitReader(content, size), m.rules)
	}
	return v, nil
}

// choose takes the three splits if they are there, and otherwise the only matrix.
func (m *matReader) choose() (*Set, error) {
	var chosen [3]matVariable
	var only matVariable
	var names []string
	for _, v := range m.variables {
		names = append(names, v.name)
		if i := slices.Index(matSplits(), v.name); i >= 0 {
			chosen[i] = v
		}
		if v.rank > only.rank {
			only = v
		}
	}
	if chosen[0].name == "" {
		if only.rank == 0 || m.ofRank[only.rank] > 1 {
			return nil, fmt.Errorf("has no single numeric matrix (its variables: %s); save one matrix alone, or name the splits train_data, val_data and test_data", list(names))
		}
		chosen = [3]matVariable{only}
	}
	var used []string
	for _, v := range chosen {
		if v.err != nil {
			return nil, fmt.Errorf("variable %s: %w", quote(v.name), v.err)
		}
		if v.cells != nil {
			used = append(used, v.name)
		}
	}
	train := chosen[0].cells
	train.notes = append(train.notes, "variables read: "+list(used))
	return assemble(train, chosen[1].cells, chosen[2].cells)
}
