package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// problem is a refusal in the form of RFC 9457.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"What is wrong, and how to mend it."`
}

const problemType = "application/problem+json"

func newProblem(status int, detail string) *problem {
	return &problem{http.StatusText(status), status, detail}
}

func (p *problem) Error() string { return p.Detail }

var errBusy = newProblem(http.StatusServiceUnavailable, "the server has all the work it can take; try again in a second")

// statusClientLeft is only ever counted: nobody is there to read it.
const statusClientLeft = 499

// problemOf says why an operation failed. The library's errors are all about what it was given.
func (s *Server) problemOf(err error) *problem {
	if refusal, ok := errors.AsType[*problem](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return newProblem(http.StatusGatewayTimeout, fmt.Sprintf("the work passed the limit of %v; ask for less at a time", s.limits.Time))
	case errors.Is(err, context.Canceled):
		return newProblem(statusClientLeft, "the request was cancelled")
	}
	return newProblem(http.StatusUnprocessableEntity, err.Error())
}

func (p *problem) write(w http.ResponseWriter) {
	if p.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	text, _ := json.Marshal(p) // Numbers and strings always encode.
	writeJSON(w, p.Status, problemType, append(text, '\n'))
}
