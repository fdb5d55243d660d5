package server

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/habitcast/habitcast/internal/duration"
	"github.com/habitcast/habitcast/internal/report"
)

var (
	//go:embed page.html page.css
	pageFiles embed.FS
	//go:embed page.js
	pageScript string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"path": pathOf}).ParseFS(pageFiles, "*"))
	})
)

// markup fills one of the templates of page.html.
func markup(name string, value any) template.HTML {
	var text strings.Builder
	if err := pageTemplate().ExecuteTemplate(&text, name, value); err != nil {
		panic(err) // The values are this package's own, and a Builder cannot fail.
	}
	return template.HTML(text.String())
}

// lockedPage asks for the token, and says nothing of the models.
func lockedPage() report.Page {
	return report.Page{Title: "habitcast", Sections: []report.Section{{
		Heading: "This server needs its token", Text: "The token stays in this page until you leave or reload it.", Markup: markup("unlock", nil),
	}}}
}

func (s *Server) frontPage() report.Page {
	page := report.Page{
		Title: "habitcast", Subtitle: "Serving " + report.Counted(len(s.catalogue.files), "model"),
		Lead: "Try a model below. Each answer comes with the request that got it, ready for your own code.",
	}
	for _, file := range s.catalogue.files {
		page.Sections = append(page.Sections, file.section())
	}
	page.Sections = append(page.Sections, s.referenceSection())
	return page
}

func (f *modelFile) section() report.Section {
	m := f.current.Load()
	var summary strings.Builder
	encoder := json.NewEncoder(&summary)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)          // The template does.
	_ = encoder.Encode(m.value.summary()) // inspect prints the same values.
	view := struct {
		panel
		Model, Summary string
	}{m.panel(), m.name, summary.String()}
	section := report.Section{
		Heading: m.name, Text: view.Text, Markup: markup("panel", view),
		FinePrint: []string{fmt.Sprintf("Version %s, loaded at %s UTC.", m.version, m.loaded.Format(time.DateTime))},
	}
	if problem := f.problem(); problem != "" {
		section.Tone, section.Text = report.Caution, "The file could not be loaded again, so the earlier model goes on answering. "+problem
	}
	return section
}

func (s *Server) referenceSection() report.Section {
	row := func(cells ...string) report.Row { return report.Row{Cells: cells} }
	l := s.limits
	return report.Section{Heading: "Limits and other addresses", Markup: markup("links", nil), Tables: []report.Table{{Rows: []report.Row{
		row("Body", fmt.Sprintf("%s MiB, and %s rows", report.Number(float64(l.BodyBytes)/(1<<20)), report.Count(l.Rows))),
		row("Batch", fmt.Sprintf("%s customers, users, points or trips, or %s route queries", report.Count(l.Batch), report.Count(l.routeBatch()))),
		row("Horizon", duration.Text(l.Horizon)),
		row("Time", duration.Text(l.Time)),
		row("Work at once", report.Counted(l.Concurrent, "request")+" of each operation"),
	}}}}
}

func writePage(w http.ResponseWriter, status int, page report.Page) {
	page.Script = template.JS(pageScript)
	page.Sections[0].Markup = markup("style", nil) + page.Sections[0].Markup
	var text bytes.Buffer
	if err := page.Write(&text); err != nil {
		newProblem(http.StatusInternalServerError, err.Error()).write(w)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", page.Policy()+"; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w)
}
