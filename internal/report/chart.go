package report

import (
	"bytes"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart is lines or points on two axes.
type Chart struct {
	Name, Caption string
	X, Y          Axis
	Series        []Series
	LegendLeft    bool
}

// Axis is a label and a scale. A log scale is used only if the values are positive and far apart.
type Axis struct {
	Label string
	Log   bool
	// Words, if any, stand at 0, 1, 2 and so on.
	Words []string
}

// Series is one line, or one set of points. Those without a name stay out of the legend.
type Series struct {
	Name   string
	Points bool
	XYs    plotter.XYs
}

// Add appends a point, unless it is not finite.
func (s *Series) Add(x, y float64) {
	if sum := x + y; !math.IsNaN(sum) && !math.IsInf(sum, 0) {
		s.XYs = append(s.XYs, plotter.XY{X: x, Y: y})
	}
}

// mostPoints keeps the picture of a very long run small.
const mostPoints = 1000

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
func palette(i int) color.Color {
	c := []uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000}[i%7]
	return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 255}
}

// Draw returns a figure for each chart that has any points.
func Draw(charts ...Chart) (figures []Figure, err error) {
	for _, c := range charts {
		p, empty := plot.New(), true
		p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: color.Gray{Y: 230}, Width: 0.5}})
		for i, s := range c.Series {
			if len(s.XYs) > 0 {
				s.addTo(p, palette(i))
				empty = false
			}
		}
		if empty {
			continue
		}
		p.Legend.Top, p.Legend.TextStyle.Font.Variant, p.Legend.TextStyle.Font.Size = true, "Sans", 9
		p.Legend.Left = c.LegendLeft
		c.X.apply(&p.X)
		c.Y.apply(&p.Y)
		canvas, svg := vgsvg.New(4*vg.Inch, 2.9*vg.Inch), new(bytes.Buffer)
		p.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -4))
		if _, err := canvas.WriteTo(svg); err != nil {
			return nil, err
		}
		figures = append(figures, Figure{c.Name, c.Caption, "svg", svg.Bytes()})
	}
	return figures, nil
}

func (s Series) addTo(p *plot.Plot, colour color.Color) {
	var points plotter.XYs
	for i, xy := range s.XYs {
		if i < mostPoints || i%(len(s.XYs)/mostPoints) == 0 || i == len(s.XYs)-1 {
			points = append(points, xy)
		}
	}
	var drawn interface {
		plot.Plotter
		plot.Thumbnailer
	} = &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: 1.2}}
	if s.Points || len(points) == 1 {
		drawn = &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 2, Shape: draw.CircleGlyph{}}}
	}
	if p.Add(drawn); s.Name != "" {
		p.Legend.Add(s.Name, drawn)
	}
}

func (a Axis) apply(axis *plot.Axis) {
	axis.Label.Text = a.Label
	axis.Label.TextStyle.Font.Variant, axis.Label.TextStyle.Font.Size = "Sans", 10
	axis.Tick.Label.Font.Variant, axis.Tick.Label.Font.Size = "Sans", 9
	var ticks plot.ConstantTicks
	switch {
	case a.Words != nil:
		for i, word := range a.Words {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: word})
		}
		axis.Min, axis.Max = -0.5, float64(len(ticks))-0.5
	case a.Log && axis.Min > 0 && axis.Max > 5*axis.Min:
		axis.Scale = plot.LogScale{}
		for decade := math.Floor(math.Log10(axis.Min)); decade <= math.Log10(axis.Max); decade++ {
			for _, digit := range []float64{1, 2, 5} {
				tick := plot.Tick{Value: digit * math.Pow(10, decade)}
				if digit == 1 || axis.Max < 200*axis.Min {
					tick.Label = strconv.FormatFloat(tick.Value, 'g', 6, 64)
				}
				ticks = append(ticks, tick)
			}
		}
	case axis.Min < axis.Max:
		// gonum rounds its labels so far that those of 1.005 and 1.01 can be the same.
		for _, tick := range (plot.DefaultTicks{}).Ticks(axis.Min, axis.Max) {
			if tick.Label != "" {
				tick.Label = strconv.FormatFloat(tick.Value, 'g', 7, 64)
			}
			ticks = append(ticks, tick)
		}
	default:
		return
	}
	axis.Tick.Marker = ticks
}
