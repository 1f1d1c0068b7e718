// Package report draws what a run or an experiment found, as one self-contained HTML page.
package report

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

//go:embed page.html
var pageTemplate string

// Page is a report. All of its strings are text, never markup.
type Page struct {
	Title, Summary string
	Sections       []Section
}

// Section is a part of a page. Only its title is needed.
type Section struct {
	Title, Text string
	Table       *Table
	Figures     []Figure
}

// Table is rows under a header.
type Table struct {
	Header []string
	Rows   [][]Cell
}

// Cell is a table's text, which may stand out.
type Cell struct {
	Text   string
	Strong bool
}

// Add appends a row of plain cells.
func (t *Table) Add(texts ...string) {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	t.Rows = append(t.Rows, row)
}

// Figure is a picture that the page embeds, and that is also stored as the file Name.Format.
type Figure struct {
	Name, Caption string
	Format        string // "svg" or "png"
	Content       []byte
}

// URL holds the picture itself.
func (f Figure) URL() template.URL {
	kind := map[string]string{"svg": "image/svg+xml", "png": "image/png"}[f.Format]
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(f.Content))
}

// WriteHTML writes one page that needs no other file.
func (p Page) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// Markdown returns the sections that have tables. It escapes nothing, so it is not for users' text.
func (p Page) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", p.Title)
	for _, s := range p.Sections {
		if s.Table == nil {
			continue
		}
		fmt.Fprintf(&out, "\n## %s\n\n%s\n\n| %s |\n|%s\n", s.Title, s.Text, strings.Join(s.Table.Header, " | "), strings.Repeat("---|", len(s.Table.Header)))
		for _, row := range s.Table.Rows {
			for _, c := range row {
				if c.Strong {
					c.Text = "**" + c.Text + "**"
				}
				fmt.Fprintf(&out, "| %s ", c.Text)
			}
			out.WriteString("|\n")
		}
	}
	return out.String()
}
