package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/habitcast/habitcast/internal/server"
)

const (
	predictPath = "/v1/sequences/predict"
	// nextAction asks for the five likeliest events after ten.
	nextAction = `{"history":["home","search","results","product","reviews","product","cart","home","category","product"]}`
)

// serveSuite measures the HTTP service on the demos' models. It needs wrk, and calls only servers that it starts on loopback.
func serveSuite(ctx context.Context, b *bench) error {
	models, err := b.demoModels(ctx)
	if err != nil {
		return err
	}
	handler, err := server.New(models, server.Options{})
	if err != nil {
		return err
	}
	// The empty handler is ahead of the service, so that it skips even the access rules and the routing.
	inProcess := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/empty" {
			handler.ServeHTTP(w, r)
		}
	}))
	defer inProcess.Close()
	command, err := b.startServing(ctx, models)
	if err != nil {
		return err
	}
	defer command.stop()
	rates := newResults("Requests a second under wrk, with 32 connections", "server", "baseline", "its rate", "next actions", "ratio (target 0.5)", "least", "most")
	if err := cmp.Or(b.compareRates(ctx, rates, "in this process", inProcess.URL, "/empty"), b.compareRates(ctx, rates, "habitcast serve", command.url, "/healthz"), rates.print()); err != nil {
		return err
	}
	calls, err := b.servedCalls(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(timeCalls(inProcess.URL, calls), overload(ctx, command.url, calls))
}

func (b *bench) demoFile(name string) string { return filepath.Join(b.work, "serve", name) }

func (b *bench) demoModels(ctx context.Context) (paths []string, err error) {
	for _, name := range []string{"shop.model", "quarter.plan", "clicks.model", "clusters.model", "density.model", "roads.model"} {
		paths = append(paths, b.demoFile(name))
	}
	if _, err := os.Stat(b.demoFile("density.model")); err == nil { // made last, by an earlier run
		return paths, nil
	}
	for _, domain := range []string{"customers", "sequences", "points", "roads"} {
		if _, err := b.habitcast(ctx, "demo", domain, "--out", b.demoFile("")); err != nil {
			return nil, err
		}
	}
	_, err = b.habitcast(ctx, "points", "fit", b.demoFile("shoppers.csv"), "--given", "visits_a_year,online_percent", "--use", "basket_value", "-o", b.demoFile("density.model"))
	return paths, err
}

// serving is a running habitcast serve.
type serving struct {
	command *exec.Cmd
	url     string
}

func (b *bench) startServing(ctx context.Context, models []string) (*serving, error) {
	if err := b.build(ctx); err != nil {
		return nil, err
	}
	s := &serving{command: exec.CommandContext(ctx, b.binary, append([]string{"serve", "--quiet", "--listen", "127.0.0.1:0"}, models...)...)}
	s.command.Env, s.command.Stderr = append(os.Environ(), "HABITCAST_TOKEN="), os.Stderr
	printed, err := s.command.StdoutPipe()
	if err = cmp.Or(err, s.command.Start()); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(printed).ReadString('\n')
	s.url = strings.Trim(strings.TrimPrefix(line, "Serving on"), " /\n")
	return s, err
}

func (s *serving) stop() {
	_ = s.command.Process.Kill() // It may have ended already.
	_ = s.command.Wait()
}

// compareRates alternates between the two, so that a change in the machine's speed falls on both.
func (b *bench) compareRates(ctx context.Context, table results, name, url, baseline string) error {
	const rounds = 5
	script := filepath.Join(b.work, "post.lua")
	text := "wrk.method = 'POST'\nwrk.headers['Content-Type'] = 'application/json'\nwrk.body = '" + nextAction + "'\n"
	if err := os.WriteFile(script, []byte(text), 0o644); err != nil {
		return err
	}
	var empties, predictions, ratios []float64
	for range rounds {
		empty, emptyErr := wrkRate(ctx, url+baseline)
		prediction, err := wrkRate(ctx, "--script", script, url+predictPath)
		if err = cmp.Or(emptyErr, err); err != nil {
			return err
		}
		empties, predictions, ratios = append(empties, empty), append(predictions, prediction), append(ratios, prediction/empty)
	}
	table.row(name, "GET "+baseline, median(empties), median(predictions), median(ratios), slices.Min(ratios), slices.Max(ratios))
	return nil
}

func wrkRate(ctx context.Context, args ...string) (float64, error) {
	printed, err := output(exec.CommandContext(ctx, "wrk", append([]string{"--threads", "1", "--connections", "32", "--duration", "2s"}, args...)...))
	if err != nil {
		return 0, err
	}
	rate := regexp.MustCompile(`Requests/sec:\s*(\S+)`).FindSubmatch(printed)
	if rate == nil || bytes.Contains(printed, []byte("Non-2xx")) || bytes.Contains(printed, []byte("Socket errors")) {
		return 0, fmt.Errorf("some requests failed:\n%s", printed)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}

func post(client *http.Client, url string, body []byte) (status int, answer []byte, err error) {
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}
