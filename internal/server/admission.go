package server

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// admission bounds the requests under way and the bytes of their bodies, and so the memory.
type admission struct {
	requests, bytes atomic.Int64
	bodyBytes       int64
}

func newAdmission(limits Limits) *admission { return &admission{bodyBytes: limits.BodyBytes} }

// admit takes room for a request, before its body is read. Whatever it answers, release must follow.
func (a *admission) admit(r *http.Request, t *turns) (taken int64, refusal *huma.ErrorModel) {
	if a.requests.Add(1) > mostRequests || t.jammed() {
		return 0, busy()
	}
	// No web page can send this type to another site without asking first, as it can a form.
	if !isJSON(r.Header.Get("Content-Type")) {
		return 0, problem(http.StatusUnsupportedMediaType, "send JSON, with the header Content-Type: application/json")
	}
	switch size := a.sizeOf(r); {
	case size > a.bodyBytes:
		return 0, problem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is past the limit of %d bytes; ask for less at a time", a.bodyBytes))
	case size <= smallBody:
		return 0, nil
	case a.bytes.Add(size) > largeBodies*a.bodyBytes:
		a.bytes.Add(-size)
		return 0, busy()
	default:
		return size, nil
	}
}

func (a *admission) release(taken int64) {
	a.requests.Add(-1)
	a.bytes.Add(-taken)
}

const jsonType = "application/json"

func isJSON(contentType string) bool {
	if contentType != jsonType {
		contentType, _, _ = mime.ParseMediaType(contentType)
	}
	return contentType == jsonType
}

// sizeOf returns the size of a body. One that states none and is not small counts as the largest allowed.
func (a *admission) sizeOf(r *http.Request) int64 {
	if r.ContentLength >= 0 {
		return r.ContentLength
	}
	start, _ := io.ReadAll(io.LimitReader(r.Body, smallBody+1)) // The reader of the rest meets any error again.
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	if len(start) <= smallBody {
		return int64(len(start))
	}
	return a.bodyBytes
}

// endpoint is what the server keeps for each operation.
type endpoint struct {
	turns   *turns
	metrics *operationMetrics
}

// recorder notes the status of a response.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recorder) WriteHeader(status int) {
	if r.status = status; status == http.StatusServiceUnavailable {
		r.Header().Set("Retry-After", "1")
	}
	r.ResponseWriter.WriteHeader(status)
}

func (s *Server) serveOperation(w http.ResponseWriter, r *http.Request, e *endpoint) {
	start, response := time.Now(), &recorder{ResponseWriter: w}
	refusal := s.serveIfAdmitted(response, r, e)
	if refusal != nil {
		_ = http.NewResponseController(w).EnableFullDuplex() // Without it, the body is only not drained.
		writeProblem(response, refusal)
	}
	e.metrics.observe(response.status, time.Since(start))
	// Many clients read no answer until they have sent everything, and would see only a broken connection.
	if refusal != nil && r.Header.Get("Expect") == "" && http.NewResponseController(w).Flush() == nil {
		const bodies = 8
		_, _ = io.CopyN(io.Discard, r.Body, bodies*max(s.limits.BodyBytes, DefaultLimits().BodyBytes))
	}
}

func (s *Server) serveIfAdmitted(w http.ResponseWriter, r *http.Request, e *endpoint) (refusal *huma.ErrorModel) {
	taken, refusal := s.admission.admit(r, e.turns)
	defer s.admission.release(taken)
	defer func() {
		if cause := recover(); cause != nil {
			// The value of a panic could quote the request.
			s.log.Error("a request met a fault", "path", r.URL.Path, "type", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
			refusal = problem(http.StatusInternalServerError, "this is a fault in habitcast; the server's log says where")
		}
	}()
	if refusal == nil {
		s.mux.ServeHTTP(w, r)
	}
	return refusal
}
