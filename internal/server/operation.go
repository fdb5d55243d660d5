package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// operation is a command as the server offers it.
type operation struct {
	// command is its name on the command line.
	command, summary string
	// request and row, which has the columns of its table, are for the OpenAPI description.
	request, row reflect.Type
	run          func(ctx context.Context, s *Server, body []byte) (*model, answer, error)
}

var operations = []operation{forecastOperation, assignOperation, predictOperation, sequenceScoreOperation, pointScoreOperation, etaOperation, routeOperation}

// newOperation offers a method of the models of type M, which messages call by the noun.
func newOperation[Row any, M served, R request](command, noun, summary string, method func(M, context.Context, *R, Limits) (answer, error)) operation {
	return operation{command, summary, reflect.TypeFor[R](), reflect.TypeFor[Row](), func(ctx context.Context, s *Server, body []byte) (*model, answer, error) {
		var request R
		if err := decode(body, &request, s.limits); err != nil {
			return nil, answer{}, err
		}
		chosen, value, err := choose[M](s.catalogue, request.modelName(), noun)
		if err != nil {
			return nil, answer{}, err
		}
		result, err := method(value, ctx, &request, s.limits)
		return chosen, result, err
	}}
}

func pathOf(command string) string { return "/v1/" + strings.ReplaceAll(command, " ", "/") }

// endpoint is an operation of one server.
type endpoint struct {
	operation
	turns   *turns
	metrics *operationMetrics
}

func (s *Server) serveOperation(w http.ResponseWriter, r *http.Request, e *endpoint) {
	start := time.Now()
	err := s.answerIfAdmitted(w, r, e)
	if err == nil {
		e.metrics.observe(http.StatusOK, time.Since(start))
		return
	}
	refusal, connection := s.problemOf(err), http.NewResponseController(w)
	e.metrics.observe(refusal.Status, time.Since(start))
	_ = connection.EnableFullDuplex() // Without it, the body is only not drained.
	refusal.write(w)
	// Many clients read no answer until they have sent everything, and would see only a broken connection.
	if r.Header.Get("Expect") == "" && connection.Flush() == nil {
		const bodies = 8
		_, _ = io.CopyN(io.Discard, r.Body, bodies*max(s.limits.BodyBytes, DefaultLimits().BodyBytes))
	}
}

// answerIfAdmitted has written nothing if it returns an error.
func (s *Server) answerIfAdmitted(w http.ResponseWriter, r *http.Request, e *endpoint) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			// The value of a panic could quote the request.
			s.log.Error("a request met a fault", "operation", e.command, "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
			err = newProblem(http.StatusInternalServerError, "this is a fault in habitcast; the server's log says where")
		}
	}()
	if e.turns.jammed() {
		return errBusy
	}
	body, err := s.admission.admit(r)
	if err != nil {
		return err
	}
	defer body.release()
	if err := e.turns.take(r.Context()); err != nil {
		return err
	}
	defer e.turns.giveBack() // Sending counts as work, so that answers cannot pile up for slow readers.
	ctx := &deadline{parent: r.Context(), at: time.Now().Add(s.limits.Time)}
	defer ctx.stop()
	chosen, result, err := e.run(ctx, s, body.text)
	if err != nil {
		return err
	}
	// The request has been decoded, so the answer can take its memory.
	if body.text, err = result.appendTo(body.text[:0], chosen); err != nil {
		return err
	}
	if len(body.text) > smallBody {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.limits.Time)) // The server's longer one holds otherwise.
	}
	writeJSON(w, http.StatusOK, jsonType, body.text)
	return nil
}

const jsonType = "application/json"

func writeJSON(w http.ResponseWriter, status int, contentType string, text []byte) {
	values := []string{contentType, strconv.Itoa(len(text))}
	w.Header()["Content-Type"], w.Header()["Content-Length"] = values[:1:1], values[1:]
	w.WriteHeader(status)
	_, _ = w.Write(text) // A caller who has left needs no answer.
}
