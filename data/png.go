package data

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
)

// picture returns the shape of a row: the recorded one, or else the nearest square.
func (s Schema) picture() Image {
	if s.Image != nil {
		return *s.Image
	}
	side := int(math.Sqrt(float64(s.Columns)))
	return Image{Height: side, Width: side}
}

// writePNG draws the rows in a near-square grid: 1 is white, 0 is black, and the lines between are grey.
func writePNG(w io.Writer, t *Table, s Schema) error {
	shape := s.picture()
	across := max(1, int(math.Ceil(math.Sqrt(float64(t.rows)))))
	down := (t.rows + across - 1) / across
	grid := image.NewPaletted(image.Rect(0, 0, across*(shape.Width+1)+1, down*(shape.Height+1)+1),
		color.Palette{color.Gray{Y: 128}, color.Black, color.White})
	for r := range t.rows {
		left, top := 1+r%across*(shape.Width+1), 1+r/across*(shape.Height+1)
		for c := range t.columns {
			x, y := c%shape.Width, c/shape.Width
			if shape.ColumnMajor {
				x, y = c/shape.Height, c%shape.Height
			}
			grid.SetColorIndex(left+x, top+y, 1+uint8(bit(t.At(r, c))))
		}
	}
	return png.Encode(w, grid)
}
