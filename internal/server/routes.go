package server

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	healthPath = "/healthz"
	modelsPath = "/v1/models"
)

func (s *Server) addRoutes() {
	for _, op := range operations {
		s.endpoints[pathOf(op.command)] = &endpoint{op, newTurns(s.limits.Concurrent), s.metrics.of(op.command)}
	}
	description := sync.OnceValue(s.describe)
	s.mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) { writeValue(w, description()) })
	s.mux.HandleFunc("GET "+modelsPath, func(w http.ResponseWriter, _ *http.Request) {
		writeValue(w, modelList{each(s.catalogue.files, (*modelFile).info)})
	})
	// It does no work, so it answers however busy the server is. A server always has its models.
	s.mux.HandleFunc("GET "+healthPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	s.mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	s.mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { writePage(w, http.StatusOK, s.frontPage()) })
	s.mux.HandleFunc("/", s.serveUnknown)
}

type modelList struct {
	Models []modelInfo `json:"models"`
}

func writeValue(w http.ResponseWriter, value any) {
	text, refusal := appendJSON(nil, value)
	if refusal != nil {
		refusal.write(w)
		return
	}
	writeJSON(w, http.StatusOK, jsonType, append(text, '\n'))
}

func (s *Server) serveUnknown(w http.ResponseWriter, r *http.Request) {
	if s.endpoints[r.URL.Path] != nil {
		w.Header().Set("Allow", http.MethodPost)
		newProblem(http.StatusMethodNotAllowed, "send this operation a POST with a JSON body").write(w)
		return
	}
	newProblem(http.StatusNotFound, "there is no such operation; the front page and /openapi.json list them").write(w)
}
