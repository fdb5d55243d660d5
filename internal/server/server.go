// Package server answers the operations of the commands over HTTP, from model files that it watches.
//
// A request passes the access rules, is admitted if there is room for it, waits briefly for its turn
// to work, and is then translated into the library call that the command of the same name makes.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// DefaultAddress can be reached only from this machine.
const DefaultAddress = "127.0.0.1:8080"

// Options are the settings of a server. The zero value serves on DefaultAddress, and logs nothing.
type Options struct {
	Address string
	// Token, if set, must come with every request but the health check. Only loopback does without.
	Token string
	// Hosts are the names, beside those of loopback, under which a server on loopback may be called.
	Hosts  []string
	Limits Limits
	// Log hears of starts, stops and reloads. It is never told anything that a request held.
	Log *slog.Logger
}

// Server is an [http.Handler] for some models.
type Server struct {
	address   *net.TCPAddr
	limits    Limits
	log       *slog.Logger
	access    *access
	admission *admission
	catalogue *catalogue
	metrics   *metrics
	mux       *http.ServeMux
	// endpoints are found by their paths.
	endpoints map[string]*endpoint
	// ballast is never touched, and so is not resident. It spaces out the collections of a small heap,
	// which would otherwise come every thousand requests.
	ballast []byte
}

// New loads the model files. It does not listen yet.
func New(paths []string, options Options) (_ *Server, err error) {
	s := &Server{
		limits: options.Limits.withDefaults(), log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		mux: http.NewServeMux(), endpoints: map[string]*endpoint{}, ballast: make([]byte, 32<<20),
	}
	if s.address, err = net.ResolveTCPAddr("tcp", cmp.Or(options.Address, DefaultAddress)); err != nil {
		return nil, fmt.Errorf("%w: %w; write it like %s", ErrSetting, err, DefaultAddress)
	}
	if s.access, err = newAccess(s.address, options); err != nil {
		return nil, err
	}
	if s.catalogue, err = openCatalogue(paths, s.log); err != nil {
		return nil, err
	}
	s.admission = &admission{limits: s.limits}
	s.metrics = newMetrics(s.catalogue, s.admission)
	s.addRoutes()
	return s, nil
}

// ErrSetting is wrapped by the errors of [New] that lie in its options.
var ErrSetting = errors.New("cannot serve")

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if refusal := s.access.check(r); refusal != nil {
		s.metrics.denied(refusal.Status)
		deny(w, r, refusal)
	} else if e := s.endpoints[r.URL.Path]; e != nil && r.Method == http.MethodPost {
		s.serveOperation(w, r, e)
	} else {
		s.mux.ServeHTTP(w, r)
	}
}

// Listen opens the address of the options.
func (s *Server) Listen() (net.Listener, error) { return net.ListenTCP("tcp", s.address) }

// Serve answers requests and reloads replaced models until ctx is cancelled. It then stops
// listening, and returns once the requests under way have been answered.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	const headerTime, idleTime, headerBytes = 10 * time.Second, 2 * time.Minute, 32 << 10
	// A request may take the time limit for each of arriving, being worked on and being sent back.
	longest := 3*s.limits.Time + longestWait
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTime, ReadTimeout: s.limits.Time, WriteTimeout: longest, IdleTimeout: idleTime,
		MaxHeaderBytes: headerBytes, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
	ctx, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() { s.catalogue.watch(ctx) })
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info("stopping", "requests_under_way", s.admission.requests.Load())
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), longest)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		server.Close()
		return fmt.Errorf("some requests were cut off: %w", err)
	}
	return nil
}
