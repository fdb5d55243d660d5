package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/report/customerspage"
)

// customersPage is a report in the making. Without a Source, none is wanted.
type customersPage struct {
	customerspage.Input
	// options fit a model like the page's, for the test on held-out time. Their Until is the page's present.
	options customers.Options
	horizon time.Duration // of the page's forecast, if it has one
	seed    uint64
}

func (j *job) customersPage(input customerspage.Input, options customers.Options) customersPage {
	if j.report != "" {
		input.Source = j.eventsName()
	}
	return customersPage{Input: input, options: options, seed: j.seed}
}

// render returns the page. Whichever command asks, it shows whether to trust the model, so this adds a
// test on held-out time and the effects of contacts.
func (p customersPage) render(ctx context.Context) (_ rendered, err error) {
	if p.Source == "" {
		return nil, nil
	}
	if p.Evaluation == nil {
		p.Evaluation, err = customers.Evaluate(ctx, p.Log, customers.EvaluateOptions{Options: p.options, Horizon: p.horizon, Seed: p.seed})
		if err != nil && ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			p.Notes = append(p.Notes, "no test on held-out time was possible: "+err.Error())
		}
	}
	if p.Effects == nil && len(p.options.Stimuli) > 0 {
		const effectsHorizon = 16 * 7 * 24 * time.Hour
		options := customers.EffectsOptions{From: p.options.Until, Horizon: min(effectsHorizon, p.Model.LongestWindow()), Seed: p.seed}
		if p.Effects, err = p.Model.Effects(ctx, p.Log, options); err != nil && !errors.Is(err, customers.ErrRunaway) {
			return nil, err
		}
	}
	page, err := customerspage.New(ctx, p.Input)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = page.Write(&html)
	return html.Bytes(), err
}

// rendered is a finished page, which unlike its maker can come from another process.
type rendered []byte

func (r rendered) write(w io.Writer) error {
	_, err := w.Write(r)
	return err
}

// eventsName names the log for a page, without the folders of the user's machine.
func (j *job) eventsName() string {
	var names []string
	for _, export := range j.exports {
		names = append(names, filepath.Base(export.Path))
	}
	if path := j.arg(eventsArgument); path == "-" {
		return "standard input"
	} else if path != "" {
		return filepath.Base(path)
	}
	return strings.Join(names, ", ")
}
