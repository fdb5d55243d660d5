package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/habitcast/habitcast/table"
)

// request is the body of an operation. Its fields are the command's flags, and its tables are lists
// of objects with the columns of the command's files.
type request interface{ modelName() string }

// ModelChoice is part of every request. It is exported so that huma sees its field.
type ModelChoice struct {
	Model string `json:"model,omitempty" doc:"The name of the model's file. It is needed only if several models could answer."`
}

func (c ModelChoice) modelName() string { return c.Model }

// decode refuses unknown fields, since a misspelt one would silently change the answer.
func decode(body []byte, into any, limits Limits) error {
	// An empty row takes 3 bytes here and far more once decoded, so rows are counted first.
	const enclosing = 8
	if rows := bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("[")); rows > limits.Rows+enclosing {
		return atMost(limits.Rows, rows, "objects and lists")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	wrongType, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case isSyntax:
		return problem(http.StatusBadRequest, fmt.Sprintf("the body is not JSON: %v, at byte %d", syntax, syntax.Offset))
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return problem(http.StatusBadRequest, "the body ends before its JSON object does")
	case isWrongType:
		return wrongTypeError(wrongType)
	case err != nil:
		return fmt.Errorf("%s; /openapi.json lists the fields", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0:
		return problem(http.StatusBadRequest, "the body goes on after its JSON object; send one object")
	}
	return nil
}

func wrongTypeError(err *json.UnmarshalTypeError) error {
	wanted := map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "true or false", reflect.Float64: "a number", reflect.Int: "a whole number",
		reflect.Uint64: "a whole number from 0", reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
	}
	field := strings.NewReplacer("Histories.", "", "ModelChoice.", "").Replace(err.Field) // The path names embedded types too.
	if field == "" {
		field = "the body"
	}
	return fmt.Errorf("%s: found a JSON %s where %s belongs", field, err.Value, wanted[err.Type.Kind()])
}

func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func textColumn[R any, S ~string](name string, rows []R, cell func(R) S) table.Column {
	return table.Texts(name, each(rows, func(row R) string { return string(cell(row)) }))
}

func numberColumn[R any](name string, rows []R, cell func(R) *float64) table.Column {
	return table.Numbers(name, each(rows, func(row R) float64 { return orMissing(cell(row)) }))
}

func orMissing(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

// clock reads the times of a request as the commands do, in a model's time zone. It keeps its first error.
type clock struct {
	location *time.Location
	err      error
}

// moment returns the zero time for the empty text.
func (c *clock) moment(field, text string) time.Time {
	if text == "" || c.err != nil {
		return time.Time{}
	}
	at, err := table.ParseTime(text, table.Options{Location: c.location})
	if err != nil {
		c.err = fmt.Errorf("%s: %w", field, err)
	}
	return at
}

// timeColumn reads the cells of one column of a list.
func timeColumn[R any](c *clock, list, name string, rows []R, cell func(R) string) table.Column {
	times, err := table.ParseTimes(name, each(rows, cell), table.Options{Location: c.location})
	if fault, ok := errors.AsType[*table.Error](err); ok && c.err == nil {
		fault.File, c.err = list, fault
	}
	return times
}

// exactlyOne checks a choice between the single form of a request and its batches.
func exactlyOne(choices string, given ...bool) error {
	count := 0
	for _, isGiven := range given {
		if isGiven {
			count++
		}
	}
	if count != 1 {
		return errors.New("give exactly one of " + choices)
	}
	return nil
}
