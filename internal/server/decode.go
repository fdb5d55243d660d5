package server

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
)

// A misspelt field would silently change the answer.
var strictly = json.RejectUnknownMembers(true)

func decode(body []byte, into any, limits Limits) error {
	// An empty row takes 3 bytes here and far more once decoded, so rows are counted first.
	const enclosing = 8
	if rows := bytes.Count(body, []byte("{")) + bytes.Count(body, []byte("[")); rows > limits.Rows+enclosing {
		return atMost(limits.Rows, rows, "objects and lists")
	}
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), into, strictly)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntaxProblem(syntax)
	}
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
		return explain(misfit)
	}
	return err
}

func syntaxProblem(err *jsontext.SyntacticError) *problem {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return newProblem(http.StatusBadRequest, "the body ends before its JSON object does")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return newProblem(http.StatusBadRequest, placeOf(err.JSONPointer)+" is given twice")
	}
	return newProblem(http.StatusBadRequest, fmt.Sprintf("the body is not one JSON object: %v, at byte %d", err.Err, err.ByteOffset))
}

func explain(err *json.SemanticError) error {
	place := placeOf(err.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("%s is not a field; the fields are %s", place, strings.Join(fieldNames(err.GoType), ", "))
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is too large", place)
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "true or false", reflect.Float64: "a number", reflect.Int: "a whole number",
		reflect.Uint64: "a whole number from 0", reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
	}
	return fmt.Errorf("%s must be %s", place, wanted[err.GoType.Kind()])
}

// placeOf writes a JSON pointer as code would: events[0].time.
func placeOf(pointer jsontext.Pointer) string {
	var place strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			place.WriteString("[" + token + "]")
		} else {
			place.WriteString("." + token)
		}
	}
	return cmp.Or(strings.TrimPrefix(place.String(), "."), "the body")
}

func fieldNames(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}
