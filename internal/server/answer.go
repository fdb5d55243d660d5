package server

import (
	"encoding/json"
	"encoding/json/jsontext"
	"math"
	"net/http"
	"strconv"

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

// appendTo writes the answer as JSON.
func (a answer) appendTo(text []byte, m *model) ([]byte, error) {
	text = jsonlite.AppendQuote(append(text, `{"model":`...), m.name)
	text = append(append(append(text, `,"version":"`...), m.version...), `","rows":`...)
	var refusal *problem
	if a.table != nil {
		text = appendRows(text, a.table)
	} else if text, refusal = appendJSON(text, a.records); refusal != nil {
		return nil, refusal
	}
	if a.summary != nil {
		if text, refusal = appendJSON(append(text, `,"summary":`...), a.summary); refusal != nil {
			return nil, refusal
		}
	}
	text = append(text, `,"notes":[`...)
	for i, note := range a.notes {
		text = jsonlite.AppendQuote(appendComma(text, i), note)
	}
	return append(text, "]}\n"...), nil
}

func appendJSON(text []byte, value any) ([]byte, *problem) {
	more, err := json.Marshal(value)
	if err != nil {
		return nil, newProblem(http.StatusInternalServerError, "encoding the answer: "+err.Error())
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
		return jsontext.AppendFloat(text, column.Numbers[row], 64)
	}
	return jsonlite.AppendQuote(text, column.Text(row))
}
