package report

import (
	_ "embed"
	"html/template"
	"math"
	"strings"
	"sync"
)

//go:embed diagram.html
var diagramSource string

var diagramTemplate = sync.OnceValue(func() *template.Template {
	tenths := func(value float64) float64 { return math.Round(10*value) / 10 }
	return template.Must(template.New("").Funcs(template.FuncMap{"tenths": tenths}).Parse(diagramSource))
})

// diagram draws a picture of fixed proportions, which scales as a whole.
func diagram(name string, view any) template.HTML {
	var drawn strings.Builder
	if err := diagramTemplate().ExecuteTemplate(&drawn, name, view); err != nil {
		panic(err) // The views are this package's own, and a Builder cannot fail.
	}
	return template.HTML(drawn.String())
}

// shortened cuts a label to so many letters. It keeps both ends, as paths often differ only in one.
func shortened(label string, most int) string {
	letters := []rune(label)
	if len(letters) <= most {
		return label
	}
	return string(letters[:most/2]) + "…" + string(letters[len(letters)-(most-1)/2:])
}
