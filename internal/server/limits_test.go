package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestCountsPastTheirLimitsAreRefused(t *testing.T) {
	s := newServer(t, Options{Limits: Limits{Batch: 2, Rows: 20, Horizon: 7 * 24 * time.Hour}})
	list := func(format string, count int) string {
		items := make([]string, count)
		for i := range items {
			items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	for _, c := range []struct {
		path, request, item string
		limit               int
		unit                string
	}{
		{"customers/forecast", `{"from": "2024-04-22", "horizon": "1w", "events": %s}`, `{"user": #, "time": "2024-04-01"}`, 2, "customers"},
		{"customers/assign", `{"on": "2024-04-22", "events": %s}`, `{"user": #, "time": "2024-04-01"}`, 26, "objects"},
		{"sequences/predict", `{"histories": %s}`, `["home"]`, 2, "users"},
		{"sequences/predict", `{"history": %s}`, `"home"`, 20, "events"},
		{"sequences/score", `{"events": %s}`, `{"user": #, "event": "home"}`, 2, "users"},
		{"points/score", `{"rows": %s}`, `{"x": #, "y": 1, "spend": 1000}`, 2, "rows"},
		{"roads/eta", `{"routes": %s}`, `{"trip": #, "link": "L1", "time": "2024-04-01T08:00"}`, 2, "trips"},
		{"roads/route", `{"depart": "2024-04-01T08:00", "queries": %s}`, `{"from_lon": 13.4, "from_lat": 52.5, "to_lon": 13.406, "to_lat": 52.504}`, 1, "queries"},
	} {
		expect(t, ask(s, "/v1/"+c.path, fmt.Sprintf(c.request, list(c.item, c.limit))), http.StatusOK, "")
		expect(t, ask(s, "/v1/"+c.path, fmt.Sprintf(c.request, list(c.item, c.limit+1))), http.StatusRequestEntityTooLarge, c.unit)
	}
	expect(t, ask(s, "/v1/customers/forecast", `{"from": "2024-04-22", "horizon": "8d", "events": [{"user": 1, "time": "2024-04-01"}]}`), http.StatusUnprocessableEntity, "the limit is 1w")
}

func padded(size int) string { return nextAction + strings.Repeat(" ", size-len(nextAction)) }

func TestBodiesAreLimitedWithOrWithoutAStatedSize(t *testing.T) {
	for _, limit := range []int{100, 3 * smallBody} {
		s := newServer(t, Options{Limits: Limits{BodyBytes: int64(limit)}}, fixture("blend.model"))
		for size, status := range map[int]int{limit - 1: http.StatusOK, limit: http.StatusOK, limit + 1: http.StatusRequestEntityTooLarge} {
			expect(t, ask(s, predictPath, padded(size)), status, "")
			for _, reader := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader} {
				r := newRequest(predictPath, padded(size))
				r.ContentLength, r.Body = -1, io.NopCloser(reader(r.Body))
				expect(t, send(s, r), status, "")
			}
		}
		if s.admission.requests.Load() != 0 || s.admission.bytes.Load() != 0 {
			t.Error("room was not given back")
		}
	}
}

func TestTheRefusalOfABodyDoesNotWaitForIt(t *testing.T) {
	address, _ := listen(t.Context(), t, newServer(t, Options{Limits: Limits{Time: 50 * time.Millisecond}}, fixture("blend.model")))
	for size, status := range map[int]int{1 << 30: http.StatusRequestEntityTooLarge, 100: http.StatusRequestTimeout} {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", predictPath, size)
		if line, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(line, fmt.Sprint(status)) {
			t.Errorf("got %q, %v; want %d", line, err, status)
		}
		connection.Close()
	}
}

// The tests below run on a simulated clock.

func TestWorkIsCutOffAtTheTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newServer(t, Options{}, fixture("blend.model")), time.Now()
		addWork(s, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		if expect(t, ask(s, testPath, "{}"), http.StatusGatewayTimeout, "the limit of 30s"); time.Since(start) != 30*time.Second {
			t.Errorf("it took %v", time.Since(start))
		}
	})
}

// occupy sends requests whose work lasts until finish, which returns their responses.
func occupy(s *Server, count int, body string) (finish func() []*httptest.ResponseRecorder) {
	release, responses := make(chan struct{}), make([]*httptest.ResponseRecorder, count)
	addWork(s, func(context.Context) error { <-release; return nil })
	var callers sync.WaitGroup
	for i := range count {
		callers.Go(func() { responses[i] = ask(s, testPath, body) })
	}
	synctest.Wait()
	return func() []*httptest.ResponseRecorder {
		close(release)
		callers.Wait()
		return responses
	}
}

func expectBusy(t *testing.T, s *Server, path, body string, after time.Duration) {
	t.Helper()
	start := time.Now()
	w := ask(s, path, body)
	if expect(t, w, http.StatusServiceUnavailable, "try again"); time.Since(start) != after || w.Header().Get("Retry-After") == "" {
		t.Errorf("the refusal took %v, and had %v", time.Since(start), w.Header())
	}
}

func TestABusyOperationRefusesAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, Options{Limits: Limits{Concurrent: 2}}, fixture("blend.model"))
		finish := occupy(s, 2, "{}")
		expectBusy(t, s, testPath, "{}", longestWait)
		expectBusy(t, s, testPath, "{}", 0)
		expect(t, ask(s, predictPath, nextAction), http.StatusOK, "probability")
		for _, w := range append(finish(), ask(s, testPath, "{}")) {
			expect(t, w, http.StatusOK, "done")
		}
	})
}

func TestRequestsUnderWayAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, Options{}, fixture("blend.model"))
		finish := occupy(s, mostRequests, "{}")
		expectBusy(t, s, predictPath, nextAction, 0)
		expect(t, ask(s, healthPath, ""), http.StatusOK, "ok")
		for _, w := range finish() {
			expect(t, w, http.StatusOK, "done")
		}
	})
}

func TestLargeBodiesShareTheirRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, large := newServer(t, Options{Limits: Limits{BodyBytes: 2 * smallBody}}, fixture("blend.model")), padded(2*smallBody)
		finish := occupy(s, largeBodies, large)
		expectBusy(t, s, predictPath, large, 0)
		expect(t, ask(s, predictPath, nextAction), http.StatusOK, "probability")
		finish()
		expect(t, ask(s, predictPath, large), http.StatusOK, "probability")
	})
}
