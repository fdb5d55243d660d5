// Package report writes a page of findings as one HTML file that needs no script and no network.
//
// It holds the design that all reports share and knows nothing of any domain: a domain describes
// its findings as a [Page], in a subpackage. Every string is plain text and is escaped on output.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"sync"
)

// Page is a whole report. Any part may be left empty.
type Page struct {
	Title     string
	Subtitle  string // what the page is about: the file, its size, its dates
	Lead      string // the finding, in a sentence or two
	Tone      Tone   // of the lead
	Figures   []Figure
	Sections  []Section
	FinePrint []string
	// Script is for a page that is served, and may call only its server. Reports have none.
	Script template.JS
}

// Tone says how far the reader can rely on a finding. It is shown by a sign as well as a colour.
type Tone string

// The tones. The zero value passes no judgement.
const (
	Neutral Tone = ""
	Good    Tone = "good"
	Caution Tone = "caution"
	Poor    Tone = "poor"
)

// Figure is a headline number, such as {"12.3k", "purchases expected", "11.9k to 12.8k"}.
type Figure struct {
	Value, Label, Detail string
}

// Section answers one question. Its parts appear in the order of the fields.
type Section struct {
	Heading string
	Text    string // the answer in plain language
	Tone    Tone   // of the text
	// Charts stand side by side where there is room, two to a row.
	Charts []Graphic
	// SmallMultiples lays the charts out as a grid of small panels under one legend.
	SmallMultiples bool
	Tables         []Table
	Markup         template.HTML // made by a template, for what the other parts cannot show
	Notes          []string      // things the reader should not miss
	FinePrint      []string      // method and caveats
	Collapsed      bool          // shows only the heading until it is clicked, or printed
}

// Table is rows of cells that are already formatted.
type Table struct {
	Title   string
	Columns []Column
	Rows    []Row
}

// Column is a heading of a table. Numeric columns are aligned right.
type Column struct {
	Name    string
	Numeric bool
}

// Row is one line of a table.
type Row struct {
	Cells  []string
	Strong bool  // marks the row that matters most
	Color  Color // if set, a swatch before the first cell ties the row to a chart
}

// Numeric reports whether a cell of the table belongs to a numeric column.
func (t Table) Numeric(column int) bool { return column < len(t.Columns) && t.Columns[column].Numeric }

// Graphic is a [Chart], a [BarList], a [HeatMap] or a [Graph].
type Graphic interface {
	draw(colors *palette) drawing
}

// drawing is a graphic laid out for the template. Exactly one of Plot, List and Diagram is set.
type drawing struct {
	Title, Caption string
	Legend         []legendEntry
	Plot           *plotView
	List           *listView
	Diagram        template.HTML
}

type sectionView struct {
	Section
	Legend   []legendEntry
	Drawings []drawing
}

func (s Section) layOut() sectionView {
	view := sectionView{Section: s}
	var colors palette
	for _, chart := range s.Charts {
		drawn := chart.draw(&colors)
		if s.SmallMultiples {
			view.Legend = addToLegend(view.Legend, drawn.Legend...)
			drawn.Legend = nil
		}
		view.Drawings = append(view.Drawings, drawn)
	}
	return view
}

//go:embed page.html style.css
var files embed.FS

// pageTemplate is parsed on first use, so that commands without a report do not pay for it.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(files, "page.html", "style.css"))
})

// Policy returns the content security policy of a page with a script.
func (p Page) Policy() string {
	hash := sha256.Sum256([]byte(p.Script))
	return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; form-action 'none'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// Write writes the page as HTML.
func (p Page) Write(w io.Writer) error {
	view := struct {
		Page
		Views []sectionView
	}{Page: p}
	for _, section := range p.Sections {
		view.Views = append(view.Views, section.layOut())
	}
	return pageTemplate().Execute(w, view)
}
