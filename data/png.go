package data

import (
	"image"
	"image/color"
	"image/draw"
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

// writePNG draws the rows in a near-square grid.
func writePNG(w io.Writer, t *Table, s Schema) error {
	return png.Encode(w, Grid(t, s.picture(), max(1, int(math.Ceil(math.Sqrt(float64(t.rows)))))))
}

// Grid draws rows as pictures, so many across: 1 is white, 0 is black, and the lines between are grey.
func Grid(t *Table, shape Image, across int) image.Image {
	down := (t.rows + across - 1) / across
	grid := image.NewGray(image.Rect(0, 0, across*(shape.Width+1)+1, down*(shape.Height+1)+1))
	draw.Draw(grid, grid.Rect, image.NewUniform(color.Gray{Y: 128}), image.Point{}, draw.Src)
	values := make([]float32, t.columns)
	for r := range t.rows {
		left, top := 1+r%across*(shape.Width+1), 1+r/across*(shape.Height+1)
		t.Values(r, values)
		for c, v := range values {
			x, y := c%shape.Width, c/shape.Width
			if shape.ColumnMajor {
				x, y = c/shape.Height, c%shape.Height
			}
			grid.SetGray(left+x, top+y, color.Gray{Y: uint8(255*v + 0.5)})
		}
	}
	return grid
}
