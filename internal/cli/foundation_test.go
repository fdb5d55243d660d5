package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/habitcast/habitcast/internal/modelfile"
)

type sampleModel struct {
	Events   int      `json:"events"`
	Kinds    []string `json:"kinds"`
	Settings struct {
		Until   string  `json:"until"`
		Horizon float64 `json:"horizon_days"`
	} `json:"settings"`
}

// sampleCommands use every shared flag, so that the foundation is tested without any domain.
func sampleCommands() []*cobra.Command {
	var until dateFlag
	var horizon time.Duration
	work := func(j *job) error {
		log, err := j.readEvents()
		if err != nil {
			return err
		}
		model := sampleModel{Events: log.Len(), Kinds: log.Kinds}
		model.Settings.Until = until.in(log.Location).Format(time.RFC3339)
		model.Settings.Horizon = horizon.Hours() / 24
		return j.emit(result{
			table: log.Table(), summary: model, notes: []string{"a remark"},
			model:  func(w io.Writer) error { return modelfile.Write(w, "sample", 1, model) },
			report: func(w io.Writer) error { _, err := fmt.Fprintln(w, "<p>page</p>"); return err },
		})
	}
	list := newCommand(&cobra.Command{Use: "list EVENTS"}, readsEvents|writesTable|printsJSON|writesReport|usesThreads, work)
	fit := newCommand(&cobra.Command{Use: "fit EVENTS -o MODEL"}, readsEvents|writesModel|usesSeed, work)
	fit.Flags().Var(&until, "until", "")
	fit.Flags().Var((*durationFlag)(&horizon), "horizon", "")
	load := func(r io.Reader) (model sampleModel, err error) { return model, modelfile.Read(r, "sample", 1, &model) }
	summary := func(model sampleModel) sampleModel { return model }
	return []*cobra.Command{newGroup("log", "", list, fit), inspectCommandFor(map[string]inspector{"sample": inspectWith(load, summary)})}
}

func sampleMain() {
	os.Exit(execute(context.Background(), sampleCommands(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func TestCancelledWorkPrintsNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr bytes.Buffer
	status := execute(ctx, sampleCommands(), []string{"log", "list", "-"}, strings.NewReader("user,time\na,2024-01-01\n"), &stdout, &stderr)
	if status != exitFailed || stdout.Len() > 0 || stderr.String() != interrupted+"\n" {
		t.Errorf("got status %d, %q, %q", status, &stdout, &stderr)
	}
}

func TestProgressIsSilentAtFirstAndThenSparse(t *testing.T) {
	for _, terminal := range []bool{false, true} {
		var out bytes.Buffer
		d := newDisplay(&out)
		now := d.due.Add(-quickWork)
		d.terminal, d.now = terminal, func() time.Time { return now }
		for step := range 100 {
			d.show("fitting", step, 100)
			now = now.Add(100 * time.Millisecond)
		}
		d.clear()
		if got := out.String(); terminal && (!strings.Contains(got, "99%") || strings.Contains(got, "\n") || !strings.HasSuffix(got, " \r")) {
			t.Errorf("the bar was %q", got)
		} else if !terminal && got != "fitting: 5%\nfitting: 55%\n" {
			t.Errorf("the lines were %q", got)
		}
	}
}

func TestDurationsPrintAsTheyAreTyped(t *testing.T) {
	for text, want := range map[string]time.Duration{"90m": 90 * time.Minute, "36h": 36 * time.Hour, "15d": 360 * time.Hour, "26w": 4368 * time.Hour, "1.5s": 1500 * time.Millisecond} {
		var d durationFlag
		if err := d.Set(text); err != nil || time.Duration(d) != want || d.String() != text {
			t.Errorf("%s: got %s, %v", text, &d, err)
		}
	}
}
