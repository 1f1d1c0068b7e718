package data

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// show spells a table as "101 010".
func show(t *Table) string {
	if t == nil {
		return "nil"
	}
	rows := make([]string, t.Rows())
	for r := range rows {
		rows[r] = string(t.appendRow(nil, r, '0'))
	}
	return strings.Join(rows, " ")
}

func loadString(t testing.TB, content string, src Source) (*Set, error) {
	src.Data, src.Stdin, src.Whole = "-", strings.NewReader(content), true
	return Load(t.Context(), src)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantTable(t *testing.T, content string, src Source, want string) *Set {
	t.Helper()
	set, err := loadString(t, content, src)
	if err != nil {
		t.Fatal(err)
	}
	if got := show(set.Train); got != want {
		t.Fatalf("got %s, want %s; notes %q", got, want, set.Notes)
	}
	return set
}

// wantError checks that err mentions each of the parts, which are separated by "…".
func wantError(t *testing.T, err error, parts string) {
	t.Helper()
	for part := range strings.SplitSeq(parts, "…") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one that mentions %s", err, part)
		}
	}
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(content)))
	w.Close()
	return out.String()
}

func encode(order binary.ByteOrder, values ...any) string {
	var out []byte
	for _, v := range values {
		out = must(binary.Append(out, order, v))
	}
	return string(out)
}

func idxFile(kind byte, shape []uint32, values any) string {
	return encode(binary.BigEndian, []byte{0, 0, kind, byte(len(shape))}, shape, values)
}

func npyFile(descr, fortran, shape string, values any) string {
	dict := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", descr, fortran, shape)
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	return npyMagic + "\x01\x00" + encode(binary.LittleEndian, uint16(len(dict))) + dict + encode(order, values)
}

// matWriter builds MATLAB v5 files.
type matWriter struct {
	order    binary.ByteOrder
	compress bool
}

func (m matWriter) element(kind uint32, content string) string {
	size := uint32(len(content))
	if size > 0 && size <= 4 {
		return encode(m.order, size<<16|kind) + content + strings.Repeat("\x00", 4-len(content))
	}
	return encode(m.order, kind, size) + content + strings.Repeat("\x00", -len(content)&7)
}

// variable stores values, which run down the columns, as uint8 or as double.
func (m matWriter) variable(name string, class uint32, shape []int32, values any) string {
	kind := uint32(2)
	if _, ok := values.([]float64); ok {
		kind = 9
	}
	v := m.element(miMatrix, m.element(6, encode(m.order, class, uint32(0)))+m.element(5, encode(m.order, shape))+
		m.element(1, name)+m.element(kind, encode(m.order, values)))
	if !m.compress {
		return v
	}
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	must(w.Write([]byte(v)))
	w.Close()
	return encode(m.order, uint32(miCompressed), uint32(out.Len())) + out.String()
}

func (m matWriter) file(variables ...string) string {
	return fmt.Sprintf("%-124s", "MATLAB 5.0 MAT-file") + encode(m.order, uint16(0x0100), uint16('M'<<8|'I')) + strings.Join(variables, "")
}
