package data

import (
	"bytes"
	"encoding/gob"
)

// parts points to all that a table holds.
func (t *Table) parts() []any {
	return []any{&t.rows, &t.schema, &t.words, &t.gaps, &t.levels, &t.numbers, &t.labels, &t.unseen}
}

// GobEncode lets a table, without its ids, go to another process of the same version.
func (t *Table) GobEncode() ([]byte, error) {
	var out bytes.Buffer
	encoder := gob.NewEncoder(&out)
	for _, part := range t.parts() {
		if err := encoder.Encode(part); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

// GobDecode implements [gob.GobDecoder].
func (t *Table) GobDecode(encoded []byte) error {
	decoder := gob.NewDecoder(bytes.NewReader(encoded))
	for _, part := range t.parts() {
		if err := decoder.Decode(part); err != nil {
			return err
		}
	}
	whole := t.schema.NewTable(0)
	whole.rows, whole.stores = t.rows, t.stores
	*t = *whole
	return nil
}
