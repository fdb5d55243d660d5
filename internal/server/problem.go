package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

// statusClientLeft is only ever counted: nobody is there to read it.
const statusClientLeft = 499

// problem returns a refusal in the form of RFC 9457.
func problem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

func busy() *huma.ErrorModel {
	return problem(http.StatusServiceUnavailable, "the server has all the work it can take; try again in a second")
}

// problemOf says why an operation failed. The library's errors are all about what it was given.
func (s *Server) problemOf(err error) *huma.ErrorModel {
	if refusal, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return refusal
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return problem(http.StatusGatewayTimeout, fmt.Sprintf("the work passed the limit of %v; ask for less at a time", s.limits.Time))
	case errors.Is(err, context.Canceled):
		return problem(statusClientLeft, "the request was cancelled")
	}
	return problem(http.StatusUnprocessableEntity, err.Error())
}

func writeProblem(w http.ResponseWriter, refusal *huma.ErrorModel) {
	body, _ := json.Marshal(refusal) // Numbers and strings always encode.
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(refusal.Status)
	_, _ = w.Write(append(body, '\n'))
}
