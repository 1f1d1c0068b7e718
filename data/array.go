package data

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
)

var errTruncated = errors.New("ends too early; copy or save the file again")

// readFull fills buf from a file that promised more.
func readFull(r io.Reader, buf []byte) error {
	_, err := io.ReadFull(r, buf)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}

// array is a block of numbers as IDX, NumPy and MATLAB store it. Its first axis counts rows, and the others are
// flattened with the last changing fastest, whatever the order in the file.
type array struct {
	shape       []int
	kind        string // NumPy's code without the byte order, such as "u1" or "f8"
	order       binary.ByteOrder
	columnMajor bool
}

// decoder returns the size of one number and a function that decodes it, or nil for an unknown kind.
func (a array) decoder() (int, func([]byte) float64) {
	o := a.order
	decode := map[string]func([]byte) float64{
		"b1": func(p []byte) float64 { return float64(min(p[0], 1)) },
		"u1": func(p []byte) float64 { return float64(p[0]) },
		"i1": func(p []byte) float64 { return float64(int8(p[0])) },
		"u2": func(p []byte) float64 { return float64(o.Uint16(p)) },
		"i2": func(p []byte) float64 { return float64(int16(o.Uint16(p))) },
		"u4": func(p []byte) float64 { return float64(o.Uint32(p)) },
		"i4": func(p []byte) float64 { return float64(int32(o.Uint32(p))) },
		"u8": func(p []byte) float64 { return float64(o.Uint64(p)) },
		"i8": func(p []byte) float64 { return float64(int64(o.Uint64(p))) },
		"f2": func(p []byte) float64 { return halfFloat(o.Uint16(p)) },
		"f4": func(p []byte) float64 { return float64(math.Float32frombits(o.Uint32(p))) },
		"f8": func(p []byte) float64 { return math.Float64frombits(o.Uint64(p)) },
	}[a.kind]
	if decode == nil {
		return 0, nil
	}
	return int(a.kind[1] - '0'), decode
}

// halfFloat decodes IEEE 754 binary16.
func halfFloat(h uint16) float64 {
	sign, exponent, fraction := 1-2*float64(h>>15), int(h>>10&31), float64(h&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return sign * math.Inf(1) * (1 - min(fraction, 1)) // NaN unless the fraction is zero
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

// header checks the shape against the limits and describes the columns.
func (a array) header() (header, error) {
	if len(a.shape) == 0 || slices.Min(a.shape) <= 0 {
		return header{}, fmt.Errorf("an array of shape %v has no rows of values; save one row for each example", a.shape)
	}
	h := header{width: 1}
	var sides []int
	for _, n := range a.shape[1:] {
		if n > maxColumns/h.width {
			return h, errTooWide
		}
		if h.width *= n; n > 1 {
			sides = append(sides, n)
		}
	}
	if len(sides) == 2 {
		h.image = &Image{Height: sides[0], Width: sides[1]}
	}
	return h, nil
}

// rowMajor turns a position in a column-major block of the given shape into the row-major one.
func rowMajor(position int, shape []int) int {
	c := 0
	for _, n := range shape {
		c, position = c*n+position%n, position/n
	}
	return c
}

// read takes exactly the array's numbers from r.
func (a array) read(r io.Reader, u rules) (*builder, error) {
	size, decode := a.decoder()
	if decode == nil {
		return nil, fmt.Errorf("holds values of type %s; save them as booleans, integers or floats of up to 64 bits", quote(a.kind))
	}
	h, err := a.header()
	if err != nil {
		return nil, err
	}
	b, err := newBuilder(u, h)
	if err != nil {
		return nil, err
	}
	if err := b.addRows(a.shape[0]); err != nil {
		return nil, err
	}
	if a.columnMajor {
		b.major = a.shape[1:]
	}
	lines, cells := b.rows, b.width
	if a.columnMajor {
		lines, cells = cells, lines
	}
	buf, quick := make([]byte, min(cells, maxColumns)*size), newLanes(size, 0, a.one(size))
	packed := make([]uint64, (min(cells, maxColumns)+63)/64)
	for line := range lines {
		for first := 0; first < cells; first += maxColumns {
			part := buf[:min(cells-first, maxColumns)*size]
			if err := readFull(r, part); err != nil {
				return nil, fmt.Errorf("the array of %d rows and %d columns %w", b.rows, b.width, err)
			}
			c := rowMajor(line, b.major)
			switch words := packed[:(len(part)/size+63)/64]; {
			case !quick.pack(words, part):
			case !a.columnMajor:
				b.pushRow(words)
				continue
			case b.types[c] != unused:
				b.pushRun(words, len(part)/size)
				continue
			}
			for i := range len(part) / size {
				if a.columnMajor {
					b.row = first + i
				} else {
					c = i
				}
				if err := b.pushNumber(c, decode(part[i*size:]), nil); err != nil {
					return nil, err
				}
			}
		}
		if err := b.nextRow(); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// one returns the bytes of the number 1, taken as little-endian.
func (a array) one(size int) uint64 {
	one := cmp.Or(map[string]uint64{"f2": 0x3c00, "f4": uint64(math.Float32bits(1)), "f8": math.Float64bits(1)}[a.kind], 1)
	if a.order == binary.BigEndian {
		return bits.ReverseBytes64(one) >> (64 - 8*size)
	}
	return one
}

// readAll reads an array that is the whole rest of its file.
func (a array) readAll(r io.Reader, u rules) (*Set, error) {
	b, err := a.read(r, u)
	if err != nil {
		return nil, err
	}
	if readFull(r, make([]byte, 1)) == nil {
		return nil, fmt.Errorf("goes on after the %d rows that its header declares; save one array in each file", b.rows)
	}
	return assemble(b, nil, nil)
}
