package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

// outcomes are those of one stretch of an overload.
type outcomes struct {
	right, wrong int
	refusalMs    []float64
	peakBytes    float64
}

// overloadRun checks every answer against the one that the server gave when it was idle.
type overloadRun struct {
	client   *http.Client
	url      string
	expected [][]byte

	mutex sync.Mutex
	now   outcomes
	fault error
}

// overload has many callers send every kind of request, far more than the server can work on.
func overload(ctx context.Context, url string, calls []servedCall) error {
	const callers, stretches, stretch = 200, 6, 5 * time.Second
	run := &overloadRun{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}, url: url}
	for _, call := range calls {
		_, answer, err := post(run.client, url+call.path(), call.body)
		if err != nil {
			return err
		}
		run.expected = append(run.expected, answer)
	}
	ctx, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for i := caller; ctx.Err() == nil; i++ {
				run.send(calls[i%len(calls)], run.expected[i%len(calls)])
			}
		})
	}
	table := newResults(fmt.Sprintf("Overload by %d callers who never pause", callers), "seconds", "right", "refused", "anything else", "median refusal ms", "peak resident MB")
	for i := range stretches {
		o := run.watch(stretch)
		table.row(fmt.Sprintf("to %.0f", float64(i+1)*stretch.Seconds()), o.right, len(o.refusalMs), o.wrong, median(append(slices.Clip(o.refusalMs), 0)), o.peakBytes/1e6)
	}
	stop()
	group.Wait()
	return errors.Join(table.print(), run.fault)
}

func (run *overloadRun) send(call servedCall, expected []byte) {
	start := time.Now()
	status, answer, err := post(run.client, run.url+call.path(), call.body)
	took := time.Since(start)
	var refusal struct{ Detail string }
	run.mutex.Lock()
	defer run.mutex.Unlock()
	switch {
	case err == nil && status == http.StatusOK && bytes.Equal(answer, expected):
		run.now.right++
	case err == nil && (status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout) && json.Unmarshal(answer, &refusal) == nil && refusal.Detail != "":
		run.now.refusalMs = append(run.now.refusalMs, 1000*took.Seconds())
	default:
		run.now.wrong++
		run.fault = errors.Join(fmt.Errorf("%s: status %d, %.200q", call.command, status, answer), err)
	}
}

// watch samples the server's memory for a while, and returns what happened meanwhile.
func (run *overloadRun) watch(length time.Duration) outcomes {
	resident, peak := regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)`), 0.0
	for start := time.Now(); time.Since(start) < length; time.Sleep(length / 25) {
		if response, err := run.client.Get(run.url + "/metrics"); err == nil {
			text, _ := io.ReadAll(response.Body) // A sample that fails is left out.
			response.Body.Close()
			if match := resident.FindSubmatch(text); match != nil {
				size, _ := strconv.ParseFloat(string(match[1]), 64)
				peak = max(peak, size)
			}
		}
	}
	run.mutex.Lock()
	defer run.mutex.Unlock()
	o := run.now
	run.now, o.peakBytes = outcomes{}, peak
	return o
}
