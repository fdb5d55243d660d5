package cluster_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/habitcast/habitcast/internal/cli"
	"github.com/habitcast/habitcast/internal/simulated/market"
)

// These tests need a Temporal server, whose address is in HABITCAST_TEST_TEMPORAL, and its command on the PATH.
// Clients and workers are processes of the test program, which this variable turns into habitcast.
const asCommand = "HABITCAST_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// site is one test's server, work folder and files.
type site struct {
	*testing.T
	address, dir, workDir string
	env                   []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	address := os.Getenv("HABITCAST_TEST_TEMPORAL")
	if address == "" {
		t.Skip("HABITCAST_TEST_TEMPORAL names no server")
	}
	t.Parallel()
	return &site{T: t, address: address, dir: t.TempDir(), workDir: t.TempDir()}
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// process is a running program.
type process struct {
	*exec.Cmd
	mutex  sync.Mutex
	output bytes.Buffer
	wait   func() error
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(text)
}

func (p *process) said() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

func (p *process) kill() {
	_ = p.Process.Kill() // It may have ended.
	_ = p.wait()
}

func (s *site) launch(program string, args ...string) *process {
	p := &process{Cmd: exec.Command(program, args...)}
	p.Dir, p.Stdout, p.Stderr, p.wait = s.dir, p, p, sync.OnceValue(p.Wait)
	p.Env = append(os.Environ(), append(s.env, asCommand+"=1", "TEMPORAL_VERSION_CHECK_DISABLED=1")...)
	s.check(p.Start())
	s.Cleanup(func() {
		if p.kill(); s.Failed() {
			s.Logf("%v said:\n%s", args, p.said())
		}
	})
	return p
}

func (s *site) start(line string) *process {
	program, err := os.Executable()
	s.check(err)
	return s.launch(program, strings.Fields(line)...)
}

// remote adds the flags for Temporal to a command line.
func (s *site) remote(line string) string {
	return fmt.Sprintf("%s --temporal %s --work-dir %s", line, s.address, s.workDir)
}

func (s *site) run(line string) string {
	s.Helper()
	p := s.start(line)
	s.check(p.wait())
	return p.said()
}

// refuses runs a command that must fail, and say so in these words.
func (s *site) refuses(line, words string) {
	s.Helper()
	if p := s.start(line); p.wait() == nil || !strings.Contains(p.said(), words) {
		s.Fatalf("want a failure with %q", words)
	}
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *site) workers(count int) (workers []*process) {
	for range count {
		workers = append(workers, s.start(s.remote("worker --threads 1")))
	}
	for _, w := range workers {
		s.await("a worker", func() bool { return strings.Contains(w.said(), "waiting for work") })
	}
	return workers
}

func (s *site) files(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(s.workDir, pattern))
	s.check(err)
	return found
}

// awaitPasses waits until a run has more results than it has now.
func (s *site) awaitPasses() {
	const results, more = "habitcast-run-*/passes/*-*", 60
	before := len(s.files(results))
	s.await("passes", func() bool { return len(s.files(results)) >= before+more })
}

func (s *site) wantSame(first, second string) {
	s.Helper()
	a, err := os.ReadFile(filepath.Join(s.dir, first))
	b, secondErr := os.ReadFile(filepath.Join(s.dir, second))
	if s.check(cmp.Or(err, secondErr)); !bytes.Equal(a, b) || len(a) == 0 {
		s.Errorf("%s and %s differ", first, second)
	}
	if left := s.files("habitcast-*"); left != nil {
		s.Errorf("these files are left: %v", left)
	}
}

const fit = "customers fit events.csv --stimuli email,catalog,sms -o "

// shop writes a log, and its model as fitted in one process.
func (s *site) shop() {
	log, err := market.After(market.Shop(1, 600), 30).Log()
	s.check(err)
	s.check(log.Table().WriteFile(s.Context(), filepath.Join(s.dir, "events.csv")))
	s.run(fit + "local.model")
}

func (s *site) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// ownServer starts a server at the site's address that keeps its state in the site's folder.
func (s *site) ownServer() *process {
	_, port, _ := net.SplitHostPort(s.address)
	server := s.launch("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", "temporal.db")
	s.await("the server", func() bool { return strings.Contains(server.said(), "Server:") })
	return server
}
