package data

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// View says how the means of units become cells. A real column is always in the user's own units.
type View int

// From the least detail to the most.
const (
	Likeliest     View = iota // each column's most likely value
	Means                     // the same, but a binary column's probability
	Probabilities             // also a column for each category
)

// Output describes rows that are to be written.
type Output struct {
	Schema Schema
	View   View
	Rows   int
	// From, unless nil, holds the rows that the output is about. Text starts with their ids.
	From *Table
	// Keep says that the output has From's own cells where they are not missing, and its labels.
	Keep bool
}

// Writer writes rows as they come, in the formats of [Write]. Arrays are float32, or float64 if a column is
// real. They hold a category's number if all are numbers, and otherwise its place from 0.
type Writer struct {
	Output
	out         *bufio.Writer
	spans       []Span
	format      string
	separator   byte
	wide, plain bool        // an array is of float64; units are written as they are
	spelled     [][]string  // each column's categories as cells
	codes       [][]float64 // and as numbers
	picture     *Table
	written     int
	buf         []byte
}

// NewWriter expects exactly o.Rows rows.
func NewWriter(w io.Writer, name string, o Output) (*Writer, error) {
	if err := CheckOutput(name, o.Schema); err != nil {
		return nil, err
	}
	if isFASTAName(extension(name)) && o.View == Probabilities {
		return nil, fmt.Errorf("%s: a sequence has no place for probabilities; write .csv or .npy instead", name)
	}
	n := &Writer{Output: o, out: bufio.NewWriterSize(w, 1<<18), spans: o.Schema.Spans(), format: extension(name), separator: separatorFor(name)}
	n.wide, n.plain = o.Schema.Has(Real), o.View != Likeliest && !o.Schema.Mixed() && o.Schema.FullScale == 0
	for _, span := range n.spans {
		n.spelled, n.codes = append(n.spelled, nil), append(n.codes, span.codes())
		for _, category := range span.Categories {
			n.spelled[len(n.spelled)-1] = append(n.spelled[len(n.spelled)-1], formatText(category))
		}
	}
	names, width := o.Schema.Names, o.Schema.Columns
	if o.View == Probabilities && o.Schema.Has(Categorical) {
		names, width = o.Schema.UnitNames(), o.Schema.Units()
	}
	switch {
	case n.separator != 0:
		n.buf = appendNames(nil, n.heading(names), n.separator)
	case n.format == ".npy":
		n.buf = npyStart(map[bool]string{false: "<f4", true: "<f8"}[n.wide], o.Rows, width)
	case n.format == ".png":
		n.picture = NewGreyTable(o.Rows, width)
	}
	_, err := n.out.Write(n.buf)
	return n, err
}

func (c *Column) codes() []float64 {
	if c.Type == Binary && !slices.Contains(c.Categories, "-1") {
		return []float64{0, 1}
	}
	var numbers, places []float64
	for i, category := range c.Categories {
		if v, kind := parseCell([]byte(category), ';'); kind == numeral {
			numbers = append(numbers, v)
		}
		places = append(places, float64(i))
	}
	if len(numbers) == len(places) {
		return numbers
	}
	return places
}

func (w *Writer) hasIDs() bool { return w.From != nil && w.From.ids != nil }

func (w *Writer) hasLabels() bool { return w.Keep && w.From.Labelled() && w.Schema.Label != "" }

func (w *Writer) heading(names []string) []string {
	if names != nil && w.hasIDs() {
		id := w.Schema.ID
		if _, position := parseWhole([]byte(id)); position || id == pandasIndex {
			id = ""
		}
		names = append([]string{cmp.Or(id, "id")}, names...)
	}
	if names != nil && w.hasLabels() {
		names = append(slices.Clip(names), w.Schema.Label)
	}
	return names
}

// Write takes the units for row r of From. An error shows in Flush.
func (w *Writer) Write(r int, units []float32) {
	w.written++
	switch w.buf = w.buf[:0]; {
	case w.picture != nil:
		w.picture.SetValues(w.written-1, units)
	case w.format == ".npy" && w.plain && !cpu.IsBigEndian:
		_, _ = w.out.Write(unsafe.Slice((*byte)(unsafe.Pointer(&units[0])), 4*len(units)))
	case isFASTAName(w.format):
		name := strconv.Itoa(w.written)
		if w.hasIDs() {
			name = w.From.ids[r]
		}
		w.buf = fmt.Appendf(w.buf, ">%s\n", name)
		w.cells(r, units)
		w.buf = append(w.buf, '\n')
	default:
		if w.hasIDs() {
			w.text(formatText(w.From.ids[r]))
		}
		if w.cells(r, units); w.hasLabels() {
			w.text(formatText(w.From.labels[r]))
		}
		if w.separator != 0 {
			w.buf[len(w.buf)-1] = '\n'
		}
	}
	_, _ = w.out.Write(w.buf) // the writer keeps its error
}

func (w *Writer) cells(r int, units []float32) {
	for c, span := range w.spans {
		own := units[span.First:span.End]
		switch {
		case span.Type == Real && w.Keep && !w.From.Missing(r, span.First):
			w.number(*w.From.number(r, span), 64)
		case span.Type == Real:
			w.number(span.number32(own[0]), 64)
		case w.From != nil && w.From.Grey() && w.Schema.FullScale > 0:
			w.number(w.Schema.grey(own[0]), 32)
		case w.View == Probabilities || w.View == Means && span.Type == Binary:
			for _, p := range own {
				w.number(float64(p), 32)
			}
		case span.Type == Binary:
			w.category(c, int(bit(own[0] > 0.5)))
		case w.Keep && w.From.unseen != nil && w.From.unseen[r][c] != "":
			w.word(w.From.unseen[r][c], formatText(w.From.unseen[r][c]), math.NaN())
		default:
			w.category(c, max(slices.Index(own, slices.Max(own)), 0))
		}
	}
}

// grey returns a probability on the full scale, with the digits that 16 bits can hold.
func (s Schema) grey(p float32) float64 {
	power := math.Pow10(max(4-int(math.Ceil(math.Log10(s.FullScale))), 0))
	return math.Round(float64(p)*s.FullScale*power) / power
}

func (w *Writer) category(c, i int) {
	if w.spelled[c] == nil {
		w.word("", []string{"0", "1"}[i], float64(i))
	} else {
		w.word(w.spans[c].Categories[i], w.spelled[c][i], w.codes[c][i])
	}
}

// word writes a category in the form that the format has for it.
func (w *Writer) word(bare, cell string, code float64) {
	switch {
	case w.separator != 0:
		w.text(cell)
	case w.format == ".npy":
		w.number(code, 64)
	default:
		w.buf = append(w.buf, bare...)
	}
}

func (w *Writer) text(cell string) {
	if w.separator != 0 {
		w.buf = append(append(w.buf, cell...), w.separator)
	}
}

func (w *Writer) number(v float64, bits int) {
	switch {
	case w.separator != 0 && bits == 64:
		w.text(formatNumber(v))
	case w.separator != 0:
		w.buf = append(strconv.AppendFloat(w.buf, v, 'g', -1, 32), w.separator)
	case w.wide:
		w.buf = binary.LittleEndian.AppendUint64(w.buf, math.Float64bits(v))
	default:
		w.buf = binary.LittleEndian.AppendUint32(w.buf, math.Float32bits(float32(v)))
	}
}

// Flush ends the output.
func (w *Writer) Flush() error {
	if w.picture != nil {
		if err := writePNG(w.out, w.picture, w.Schema); err != nil {
			return err
		}
	}
	return w.out.Flush()
}
