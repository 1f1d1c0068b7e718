package data

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

const npyMagic = "\x93NUMPY"

func readNPY(r *bufio.Reader, u rules) (*Set, error) {
	a, err := npyArray(r)
	if err != nil {
		return nil, err
	}
	return a.readAll(r, u)
}

func npyArray(r *bufio.Reader) (array, error) {
	h, err := npyHeader(r)
	descr := strings.Trim(h.Descr.Type, `'"`)
	a := array{shape: h.Descr.Shape, kind: strings.TrimLeft(descr, "<>|="), order: binary.LittleEndian, columnMajor: h.Descr.Fortran}
	if strings.HasPrefix(descr, ">") {
		a.order = binary.BigEndian
	}
	return a, err
}

// npyHeader guards npyio, which allocates whatever length a header claims and panics on a malformed one.
func npyHeader(r *bufio.Reader) (h npy.Header, err error) {
	damaged := errors.New("has a NumPy header that cannot be read; save a plain array again with numpy.save")
	head, _ := r.Peek(12)
	if len(head) < 12 {
		return h, errTruncated
	}
	if version := head[6]; version > 1 && binary.LittleEndian.Uint32(head[8:]) > 1<<16 {
		return h, damaged
	}
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	parsed, err := npy.NewReader(r)
	if err != nil {
		return h, damaged
	}
	return parsed.Header, nil
}

// npyStart is a file's header. npyio would want the whole array in memory first.
func npyStart(descr string, rows, columns int) []byte {
	const headerBytes = 128 - 10 // with the magic, version and length, a multiple of 64
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d, %d), }", descr, rows, columns)
	return fmt.Appendf(nil, "%s\x01\x00%c\x00%-*s\n", npyMagic, headerBytes, headerBytes-1, dict)
}

func writeNPY(w io.Writer, t *Table) error {
	buf := npyStart("|u1", t.rows, t.columns)
	_, err := w.Write(buf)
	for r := 0; r < t.rows && err == nil; r++ {
		buf = t.appendRow(buf[:0], r, 0)
		_, err = w.Write(buf)
	}
	return err
}
