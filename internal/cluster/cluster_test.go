package cluster_test

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

func TestThreeWorkersGiveTheSameBytesAndHistoriesHoldNoData(t *testing.T) {
	s := newSite(t)
	s.workers(3)
	// The workers must turn to the kernels that the client names.
	s.env = []string{"HABITCAST_KERNELS=go"}
	s.shop()
	run := runName(s.run(s.remote(fit + "remote.model")))
	s.wantSame("local.model", "remote.model")

	server, err := client.DialContext(t.Context(), client.Options{HostPort: s.address})
	s.check(err)
	defer server.Close()
	listed, err := server.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId STARTS_WITH '" + run + "'"})
	s.check(err)
	queues := map[string]bool{}
	for _, w := range listed.GetExecutions() {
		for history := server.GetWorkflowHistory(t.Context(), w.GetExecution().GetWorkflowId(), "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); {
			event, err := history.Next()
			if s.check(err); event.Size() > 2000 || strings.Contains(event.String(), "purchase") {
				t.Fatalf("this is no mere reference: %v", event)
			}
			if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled.GetActivityType().GetName() == "Work" {
				queues[scheduled.GetTaskQueue().GetName()] = true
			}
		}
	}
	if len(queues) < 3 {
		t.Errorf("of %d workflows, passes went to %v", len(listed.GetExecutions()), queues)
	}
}

func TestEveryCommandGivesTheSameBytesOnWorkers(t *testing.T) {
	s := newSite(t)
	s.workers(3)
	s.shop()
	s.check(os.CopyFS(filepath.Join(s.dir, "small"), os.DirFS("../conformance/testdata")))
	scenario := "periods: 2\nchannels: {email: {cost: 0.05}, catalog: {cost: 1}}\nsegments: [{name: gold, spend: {min: 80%}}]\nbudgets: [{max: 80%}]\n"
	s.check(os.WriteFile(filepath.Join(s.dir, "plan.yaml"), []byte(scenario), 0o600))
	for _, line := range []string{
		"customers forecast local.model events.csv --horizon 4w -o @.csv",
		"customers compare local.model events.csv plan.yaml -o @.csv",
		"sequences fit small/visits.csv -o @.model",
		"roads match small/network.csv small/gps.csv -o @.csv",
		"roads fit small/network.csv small/samples.csv -o @.model",
	} {
		s.run(strings.Replace(line, "@", "here", 1))
		s.run(s.remote(strings.Replace(line, "@", "there", 1)))
		s.wantSame("here"+filepath.Ext(line), "there"+filepath.Ext(line))
	}
}

func runName(said string) string { return regexp.MustCompile(`habitcast-run-\w+`).FindString(said) }

func TestARunOutlivesItsWorkersAndItsClient(t *testing.T) {
	s := newSite(t)
	s.shop()
	workers, first := s.workers(3), s.start(s.remote(fit+"remote.model"))
	s.awaitPasses()
	leader := slices.IndexFunc(workers, func(w *process) bool { return strings.Contains(w.said(), "leading") })
	workers[(leader+1)%3].kill()
	s.awaitPasses()
	workers[leader].kill()
	first.kill()
	if said := s.run(s.remote(fit + "remote.model")); !strings.Contains(said, "rejoined") || !strings.Contains(workers[(leader+2)%3].said(), "attempt=2") {
		t.Error("the run was not rejoined under a new leader")
	}
	s.wantSame("local.model", "remote.model")
}

func TestARunOutlivesItsServer(t *testing.T) {
	s := newSite(t)
	s.shop()
	s.address = s.freeAddress()
	s.refuses(s.remote(fit+"remote.model"), "no Temporal server answers")
	server := s.ownServer()
	s.refuses(s.remote(fit+"remote.model"), "no workers are running")
	s.workers(2)
	running := s.start(s.remote(fit + "remote.model"))
	s.awaitPasses()
	server.kill()
	s.ownServer()
	s.check(running.wait())
	s.wantSame("local.model", "remote.model")
}

func TestUnfitWorkersAreNamed(t *testing.T) {
	s := newSite(t)
	s.shop()
	s.address = s.freeAddress()
	s.ownServer()
	program, err := os.Executable()
	s.check(err)
	code, err := os.ReadFile(program)
	s.check(err)
	other := filepath.Join(s.dir, "other")
	s.check(os.WriteFile(other, append(code, 0), 0o700))
	s.launch(other, strings.Fields(s.remote("worker"))...)
	s.refuses(s.remote(fit+"remote.model"), "is of another version")
	s.workers(1)
	s.workDir = t.TempDir()
	s.refuses(s.remote(fit+"remote.model"), "cannot see the folder")
}

func TestBadDataAndCancellationEndARunAndLeaveNothing(t *testing.T) {
	s := newSite(t)
	s.shop()
	worker := s.workers(1)[0]
	s.refuses(s.remote("customers fit events.csv --stimuli emial -o remote.model"), `no event "emial"`)
	if strings.Count(worker.said(), "leading") != 1 {
		t.Error("bad data was tried again")
	}
	interrupted := s.start(s.remote(fit + "remote.model"))
	s.awaitPasses()
	if s.check(interrupted.Process.Signal(os.Interrupt)); interrupted.wait() == nil {
		t.Error("the run went on")
	}
	s.await("the first run's end", func() bool { return strings.Count(worker.said(), "tidying") == 2 })
	abandoned := s.start(s.remote(fit + "other.model"))
	s.awaitPasses()
	abandoned.kill()
	s.run(s.remote("cancel " + runName(abandoned.said())))
	s.await("the second run's end", func() bool { return strings.Count(worker.said(), "tidying") == 3 })
	if left := s.files("habitcast-*"); left != nil {
		t.Errorf("these files are left: %v", left)
	}
}

func TestTLSAndAnAPIKey(t *testing.T) {
	s := newSite(t)
	s.shop()
	plain := new(http.Protocols)
	plain.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	proxy.Transport = &http.Transport{Protocols: plain}
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Long polls end when their processes do.
	gate.EnableHTTP2 = true
	gate.StartTLS()
	t.Cleanup(gate.Close)
	authority := filepath.Join(s.dir, "authority.pem")
	s.check(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gate.Certificate().Raw}), 0o600))
	s.address, s.env = gate.Listener.Addr().String(), []string{"TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + authority}
	const forecast = "customers forecast local.model events.csv --horizon 1w -o "
	s.refuses(s.remote(forecast+"remote.csv"), "API key")
	s.env = append(s.env, "TEMPORAL_API_KEY=sesame")
	s.workers(1)
	s.run(forecast + "local.csv")
	s.run(s.remote(forecast + "remote.csv"))
	s.wantSame("local.csv", "remote.csv")
}
