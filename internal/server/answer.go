package server

import (
	"encoding/json"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/parquet-go/jsonlite"

	"github.com/habitcast/habitcast/table"
)

// answer is what a command would print.
type answer struct {
	// Either table or records gives the rows.
	table   *table.Table
	records []map[string]any
	// summary, if set, is what --json prints.
	summary any
	notes   []string
}

func answerSchema(schemas huma.Registry, row reflect.Type) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Required: []string{"model", "version", "rows", "notes"}, Properties: map[string]*huma.Schema{
		"model":   {Type: huma.TypeString},
		"version": {Type: huma.TypeString, Description: "The first 12 digits of the SHA-256 of the model file that answered."},
		"rows":    {Type: huma.TypeArray, Items: schemas.Schema(row, true, ""), Description: "The command's table. An empty cell is null."},
		"summary": {Type: huma.TypeObject, Description: "For forecasts and assignments, what the command prints under --json."},
		"notes":   {Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}, Description: "What was assumed or left out."},
	}}
}

// encoded is an answer as JSON.
type encoded struct{ text []byte }

var spareBuffers = sync.Pool{New: func() any { return new(encoded) }}

func (a answer) encode(m *model) (_ *encoded, err error) {
	e := spareBuffers.Get().(*encoded)
	text := jsonlite.AppendQuote(append(e.text[:0], `{"model":`...), m.name)
	text = append(append(append(text, `,"version":"`...), m.version...), `","rows":`...)
	if a.table != nil {
		text = appendRows(text, a.table)
	} else if text, err = appendJSON(text, a.records); err != nil {
		return nil, err
	}
	if a.summary != nil {
		if text, err = appendJSON(append(text, `,"summary":`...), a.summary); err != nil {
			return nil, err
		}
	}
	text = append(text, `,"notes":[`...)
	for i, note := range a.notes {
		text = jsonlite.AppendQuote(appendComma(text, i), note)
	}
	e.text = append(text, "]}\n"...)
	return e, nil
}

// send writes the answer, and gives up its memory.
func (e *encoded) send(ctx huma.Context) {
	ctx.SetHeader("Content-Type", jsonType)
	ctx.SetStatus(http.StatusOK)
	if _, _ = ctx.BodyWriter().Write(e.text); cap(e.text) <= smallBody {
		spareBuffers.Put(e)
	}
}

func appendJSON(text []byte, value any) ([]byte, error) {
	more, err := json.Marshal(value)
	if err != nil {
		return nil, problem(http.StatusInternalServerError, "encoding the answer: "+err.Error())
	}
	return append(text, more...), nil
}

func appendComma(text []byte, index int) []byte {
	if index > 0 {
		return append(text, ',')
	}
	return text
}

// appendRows writes a list of objects. The writers of package table prepare every label first, which
// costs more than a small answer does.
func appendRows(text []byte, t *table.Table) []byte {
	text = append(text, '[')
	for row := range t.Len() {
		text = append(appendComma(text, row), '{')
		for i := range t.Columns {
			column := &t.Columns[i]
			text = appendCell(append(jsonlite.AppendQuote(appendComma(text, i), column.Name), ':'), column, row)
		}
		text = append(text, '}')
	}
	return append(text, ']')
}

func appendCell(text []byte, column *table.Column, row int) []byte {
	switch {
	case column.Missing(row):
		return append(text, "null"...)
	case column.Type == table.Whole:
		return strconv.AppendInt(text, column.Wholes[row], 10)
	case column.Type == table.Number && !math.IsInf(column.Numbers[row], 0):
		return append(text, column.Text(row)...)
	}
	return jsonlite.AppendQuote(text, column.Text(row))
}
