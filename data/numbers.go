package data

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// NumberWriter writes rows of numbers as they come, in the formats of [Write]. Arrays are float32, and
// a picture takes the numbers as probabilities.
type NumberWriter struct {
	out       *bufio.Writer
	schema    Schema
	separator byte
	picture   *Table
	written   int
}

// NewNumberWriter expects exactly so many rows, with the columns of s.
func NewNumberWriter(w io.Writer, name string, rows int, s Schema) (*NumberWriter, error) {
	n := &NumberWriter{out: bufio.NewWriter(w), schema: s, separator: separatorFor(name)}
	err := CheckOutput(name, s)
	switch {
	case err != nil:
	case n.separator != 0:
		_, err = n.out.Write(appendNames(nil, s.Names, n.separator))
	case extension(name) == ".npy":
		_, err = n.out.Write(npyStart("<f4", rows, s.Columns))
	default:
		n.picture = NewGreyTable(rows, s.Columns)
	}
	return n, err
}

// Write takes one row. An error shows in Flush.
func (n *NumberWriter) Write(row []float32) {
	buf := n.out.AvailableBuffer()
	switch {
	case n.picture != nil:
		n.picture.SetValues(n.written, row)
	case n.separator == 0:
		buf, _ = binary.Append(buf, binary.LittleEndian, row) // it refuses only types of no fixed size
	default:
		for _, v := range row {
			buf = append(strconv.AppendFloat(buf, float64(v), 'g', -1, 32), n.separator)
		}
		buf[len(buf)-1] = '\n'
	}
	_, _ = n.out.Write(buf) // the writer keeps its error
	n.written++
}

// Flush ends the output.
func (n *NumberWriter) Flush() error {
	if n.picture != nil {
		if err := writePNG(n.out, n.picture, n.schema); err != nil {
			return err
		}
	}
	return n.out.Flush()
}

// CheckClassOutput returns the error that [WriteClasses] would give for this name.
func CheckClassOutput(name string) error {
	if separatorFor(name) == 0 {
		return fmt.Errorf("%s: classes are written as text; end the name in .csv, .tsv or .txt", name)
	}
	return nil
}

// WriteClasses writes each row's class and its probability, as the text that name asks for.
func WriteClasses(w io.Writer, name string, classes []string, probabilities []float32) error {
	if err := CheckClassOutput(name); err != nil {
		return err
	}
	out, separator := bufio.NewWriter(w), separatorFor(name)
	fmt.Fprintf(out, "class%cprobability\n", separator)
	for i, class := range classes {
		if _, kind := parseCell([]byte(class), ','); kind == word || class[0] == '+' || class[0] == '#' {
			class = formatName(class)
		} else if strings.ContainsAny(class, separators) {
			class = strconv.Quote(class)
		}
		fmt.Fprintf(out, "%s%c%g\n", class, separator, probabilities[i])
	}
	return out.Flush()
}
