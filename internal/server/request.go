package server

import (
	"errors"
	"fmt"
	"math"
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

func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func textColumn[R any, S ~string](name string, rows []R, value func(R) S) table.Column {
	return table.Texts(name, each(rows, func(row R) string { return string(value(row)) }))
}

func numberColumn[R any](name string, rows []R, value func(R) *float64) table.Column {
	return table.Numbers(name, each(rows, func(row R) float64 { return orMissing(value(row)) }))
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
func timeColumn[R any](c *clock, list, name string, rows []R, value func(R) cell) table.Column {
	times, err := table.ParseTimes(name, each(rows, func(row R) string { return string(value(row)) }), table.Options{Location: c.location})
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
