package table

import (
	"fmt"
	"strings"
)

// Error says what is wrong with an input, where, and how to mend it. Fields that do not apply are
// left at their zero value.
type Error struct {
	File string
	// Line counts from 1. In a workbook or a Parquet file it is the row.
	Line    int
	Column  string
	Value   string
	Problem string
	Mend    string

	cause error
}

// Unwrap returns the error of the system or library, if one was the cause.
func (e *Error) Unwrap() error { return e.cause }

// Error gives, for example: orders.csv, line 7, column "amount": "abc" is not a number; correct it.
func (e *Error) Error() string {
	var place []string
	if e.File != "" {
		place = append(place, e.File)
	}
	if e.Line > 0 {
		place = append(place, fmt.Sprintf("line %d", e.Line))
	}
	if e.Column != "" {
		place = append(place, "column "+quote(e.Column))
	}
	message := e.Problem
	if e.Value != "" {
		message = quote(e.Value) + " " + message
	}
	if len(place) > 0 {
		message = strings.Join(place, ", ") + ": " + message
	}
	if e.Mend != "" {
		message += "; " + e.Mend
	}
	return message
}

// quote shortens users' text and makes it safe to print.
func quote(text string) string {
	const longest = 60
	if letters := []rune(text); len(letters) > longest {
		text = string(letters[:longest]) + "…"
	}
	return fmt.Sprintf("%q", text)
}
