package sequences

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/table"
)

// Evaluation is how models did on held-out transitions.
type Evaluation struct {
	// HeldOut says in words what was held out.
	HeldOut     string   `json:"held_out"`
	Users       int      `json:"users"`
	Transitions int      `json:"transitions"`
	Top         int      `json:"top"`
	Results     []Result `json:"results"`
	Notes       []string `json:"notes,omitempty"`
}

// Result is the scores of one model.
type Result struct {
	Model Kind `json:"model"`
	// Components is 0 unless the model is one mixture.
	Components int     `json:"components,omitempty"`
	Perplexity float64 `json:"perplexity"`
	// ErrorRate is how often the likeliest event was not the one that came.
	ErrorRate float64 `json:"error_rate"`
	// TopAccuracy is how often it was among the [Evaluation.Top] likeliest.
	TopAccuracy float64 `json:"top_accuracy"`
	// LogLikelihood is the mean for each transition, in nats.
	LogLikelihood float64 `json:"log_likelihood"`
	// LastPerplexity is that of each user's last transition alone, as Girolami and Kabán (2003) define it.
	LastPerplexity float64 `json:"last_perplexity"`
}

func (t tally) result(of Options) Result {
	count := float64(t.Transitions)
	return Result{
		Model: of.Model, Components: of.Components, Perplexity: t.perplexity(),
		ErrorRate: 1 - float64(t.Hits)/count, TopAccuracy: float64(t.TopHits) / count,
		LogLikelihood: t.LogLikelihood / count, LastPerplexity: perplexity(t.LastLogLikelihood, t.Users),
	}
}

// Best returns the result of lowest perplexity among the models of the given kinds, if there is one.
func (e *Evaluation) Best(kinds ...Kind) (best Result, found bool) {
	for _, r := range e.Results {
		if slices.Contains(kinds, r.Model) && (!found || r.Perplexity < best.Perplexity) {
			best, found = r, true
		}
	}
	return best, found
}

// Table returns the columns model, components, perplexity, error_rate, top_3_accuracy (by Top),
// log_likelihood and last_perplexity.
func (e *Evaluation) Table() *table.Table {
	models, components := make([]string, len(e.Results)), make([]int64, len(e.Results))
	for i, r := range e.Results {
		models[i], components[i] = r.Model.String(), cmp.Or(int64(r.Components), table.NoWhole)
	}
	column := func(name string, of func(Result) float64) table.Column {
		values := make([]float64, len(e.Results))
		for i, r := range e.Results {
			values[i] = of(r)
		}
		return table.Numbers(name, values)
	}
	return table.New(table.Texts("model", models), table.Wholes("components", components),
		column("perplexity", func(r Result) float64 { return r.Perplexity }),
		column("error_rate", func(r Result) float64 { return r.ErrorRate }),
		column(fmt.Sprintf("top_%d_accuracy", e.Top), func(r Result) float64 { return r.TopAccuracy }),
		column("log_likelihood", func(r Result) float64 { return r.LogLikelihood }),
		column("last_perplexity", func(r Result) float64 { return r.LastPerplexity }))
}
