package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	predictPath = "/v1/sequences/predict"
	nextAction  = `{"history": ["home"]}`
)

func fixture(name string) string { return filepath.Join("../conformance/testdata/release1", name) }

// newServer serves a small model of each kind, unless it is given paths.
func newServer(tb testing.TB, options Options, paths ...string) *Server {
	tb.Helper()
	if paths == nil {
		paths = each([]string{"full.model", "segment.model", "blend.model", "clusters.model", "pooled.model"}, fixture)
	}
	s, err := New(paths, options)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// newRequest returns a POST of JSON, or without a body a GET.
func newRequest(path, body string) *http.Request {
	if body == "" {
		return httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil)
	}
	r := httptest.NewRequest(http.MethodPost, "http://localhost"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", jsonType)
	return r
}

func send(s *Server, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func ask(s *Server, path, body string) *httptest.ResponseRecorder {
	return send(s, newRequest(path, body))
}

// expect checks a response's status and a part of its text, and that a refusal in JSON has the right form.
func expect(t *testing.T, w *httptest.ResponseRecorder, status int, part string) {
	t.Helper()
	text := w.Body.String()
	if status != http.StatusOK && !strings.HasPrefix(text, "<!doctype") {
		var refusal problem
		if json.Unmarshal(w.Body.Bytes(), &refusal) != nil || refusal.Status != w.Code || w.Header().Get("Content-Type") != problemType {
			t.Errorf("%d %.300s is no refusal", w.Code, text)
		}
		text = refusal.Detail
	}
	if w.Code != status || !strings.Contains(text, part) {
		t.Errorf("got %d %.400s; want %d with %q", w.Code, text, status, part)
	}
}

const testPath = "/v1/test"

// addWork gives a server an operation that does whatever a test needs.
func addWork(s *Server, work func(ctx context.Context) error) {
	run := func(ctx context.Context, s *Server, _ []byte) (*model, answer, error) {
		return s.catalogue.files[0].current.Load(), answer{notes: []string{"done"}}, work(ctx)
	}
	s.endpoints[testPath] = &endpoint{operation{command: "test", run: run}, newTurns(s.limits.Concurrent), s.metrics.of("test")}
}

// listen serves on a free port of loopback until ctx ends.
func listen(ctx context.Context, t *testing.T, s *Server) (address string, stopped <-chan error) {
	t.Helper()
	s.address.Port = 0
	listener, err := s.Listen()
	if err != nil {
		t.Fatal(err)
	}
	result := make(chan error, 1)
	go func() { result <- s.Serve(ctx, listener) }()
	return listener.Addr().String(), result
}

// closeWatcher tells when a server has stopped listening.
type closeWatcher struct {
	net.Listener
	closed chan struct{}
}

func (l closeWatcher) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}

func TestShutdownStopsListeningAndFinishesTheWorkUnderWay(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	s := newServer(t, Options{Address: "127.0.0.1:0"}, fixture("blend.model"))
	inner, err := s.Listen()
	if err != nil {
		t.Fatal(err)
	}
	listener, stopped := closeWatcher{inner, make(chan struct{})}, make(chan error, 1)
	addWork(s, func(ctx context.Context) error {
		stop()
		<-listener.closed
		if time.Sleep(10 * time.Millisecond); len(stopped) > 0 {
			t.Error("Serve returned with a request under way")
		}
		return ctx.Err()
	})
	go func() { stopped <- s.Serve(ctx, listener) }()
	response, err := http.Post("http://"+listener.Addr().String()+testPath, jsonType, strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); !bytes.Contains(text, []byte("done")) {
		t.Errorf("got %s", text)
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestMetricsCountRequests(t *testing.T) {
	s := newServer(t, Options{}, fixture("blend.model"))
	for _, body := range []string{nextAction, nextAction, "{}"} {
		ask(s, predictPath, body)
	}
	foreign := newRequest("/", "")
	foreign.Host = "elsewhere.test"
	send(s, foreign)
	expect(t, ask(s, healthPath, ""), http.StatusOK, "ok")
	for _, line := range []string{
		`habitcast_requests_total{code="200",operation="sequences predict"} 2`, `habitcast_requests_total{code="422",operation="sequences predict"} 1`,
		`habitcast_request_duration_seconds_count{operation="sequences predict"} 3`, `habitcast_denied_total{code="403"} 1`,
		`habitcast_requests_under_way 0`, `habitcast_model_stale{model="blend.model"} 0`,
	} {
		expect(t, ask(s, "/metrics", ""), http.StatusOK, "\n"+line+"\n")
	}
}

func TestLogsAndMetricsHoldNothingOfARequest(t *testing.T) {
	const private = "ann-0123456789abcdef"
	var log bytes.Buffer
	s := newServer(t, Options{Token: private, Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	addWork(s, func(context.Context) error { panic(private) })
	call := func(path, body string) *httptest.ResponseRecorder {
		r := newRequest(path, strings.ReplaceAll(body, "ann", private))
		r.Header.Set("Authorization", "Bearer "+private)
		return send(s, r)
	}
	for _, c := range goodRequests {
		expect(t, call(c.path+"?user="+private, c.body), http.StatusOK, "")
		call(c.path, strings.ReplaceAll(c.body, "2024", private))
		call(c.path, `{"ann": ann}`)
	}
	expect(t, call("/"+private, ""), http.StatusNotFound, "no such operation")
	expect(t, call(testPath, "{}"), http.StatusInternalServerError, "a fault in habitcast")
	if told := log.String() + call("/metrics", "").Body.String(); strings.Contains(told, private) || !strings.Contains(told, "met a fault") {
		t.Error(told)
	}
}
