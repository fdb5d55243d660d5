package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics are labelled only with the server's own words, never with a request's.
type metrics struct {
	registry          *prometheus.Registry
	requests, denials *prometheus.CounterVec
	seconds           *prometheus.HistogramVec
}

func newMetrics(models *catalogue, room *admission) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string, labels prometheus.Labels, value func() float64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, value)
	}
	gauge("habitcast_requests_under_way", "Requests that are arriving, waiting or worked on.", nil, func() float64 { return float64(room.requests.Load()) })
	for _, file := range models.files {
		labels := prometheus.Labels{"model": file.name}
		gauge("habitcast_model_loaded_timestamp_seconds", "When the model in use was loaded.", labels, func() float64 {
			return float64(file.current.Load().loaded.UnixMilli()) / 1000
		})
		gauge("habitcast_model_stale", "1 while the model's file cannot be loaded and an earlier one answers.", labels, func() float64 {
			if file.problem() != "" {
				return 1
			}
			return 0
		})
	}
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "habitcast_requests_total", Help: "Requests, by operation and status."}, []string{"operation", "code"}),
		denials:  add.NewCounterVec(prometheus.CounterOpts{Name: "habitcast_denied_total", Help: "Requests refused for their token, host or origin."}, []string{"code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "habitcast_request_duration_seconds", Help: "The time from a request's headers to its answer.", Buckets: prometheus.ExponentialBuckets(1e-4, 4, 10),
		}, []string{"operation"}),
	}
}

func (m *metrics) denied(status int) { m.denials.WithLabelValues(strconv.Itoa(status)).Inc() }

// operationMetrics has the usual series looked up beforehand.
type operationMetrics struct {
	answered prometheus.Counter
	byStatus *prometheus.CounterVec
	seconds  prometheus.Observer
}

func (m *metrics) of(operation string) *operationMetrics {
	byStatus := m.requests.MustCurryWith(prometheus.Labels{"operation": operation})
	return &operationMetrics{byStatus.WithLabelValues("200"), byStatus, m.seconds.WithLabelValues(operation)}
}

func (m *operationMetrics) observe(status int, took time.Duration) {
	if m.seconds.Observe(took.Seconds()); status == http.StatusOK {
		m.answered.Inc()
	} else {
		m.byStatus.WithLabelValues(strconv.Itoa(status)).Inc()
	}
}
