package points

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// DensityOptions are the settings of [Fit]. The zero value is the recommended setting.
type DensityOptions struct {
	Selection
	// Given names the columns to condition on. The density is then that of the others, given these.
	Given []string
	// Seed decides how rows are held out.
	Seed uint64
}

// Density is an estimate of a density, or of a conditional one. It is immutable and safe for
// concurrent use.
type Density struct {
	stored       blend
	scorers      remembered[[]scorer]
	conditioners remembered[*conditioner]
}

// blend is what a density's file holds: Σ Weight · p(targets | given) over the parts.
type blend struct {
	Columns   []column // the given ones come first
	Given     int
	Constants []constant
	Parts     []part
	Summary   DensitySummary
}

type part struct {
	Weight     float64
	Components []component
}

// DensitySummary says what a density was fitted on and what it is made of.
type DensitySummary struct {
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"` // that the density is of
	Given   []string `json:"given"`
	// LogDensity is the mean on held-out rows. It is a little hopeful, since those rows also chose
	// the weights of the estimates.
	LogDensity float64 `json:"held_out_log_density"`
	// Gap bounds how far the weights of the estimates are from the best on those rows.
	Gap       float64    `json:"gap"`
	Estimates []Estimate `json:"estimates"` // those with a weight, heaviest first
	Notes     []string   `json:"notes"`
}

// Estimate is one of the densities in the blend.
type Estimate struct {
	Name       string  `json:"name"`
	Weight     float64 `json:"weight"`
	LogDensity float64 `json:"held_out_log_density"` // of this estimate alone
}

// Summary describes the density. Its slices must not be changed.
func (d *Density) Summary() DensitySummary { return d.stored.Summary }

// Fit estimates the density of the rows. It makes mixtures of clusters and kernel estimates of many
// bandwidths, and blends them with the weights that best predict held-out rows.
func Fit(ctx context.Context, data Data, options DensityOptions) (*Density, error) {
	if err := data.check(); err != nil {
		return nil, err
	}
	leading, err := data.findAll(options.Given)
	if err != nil {
		return nil, err
	}
	chosen, err := options.choose(data, leading, false)
	if err != nil {
		return nil, err
	}
	given := len(slices.DeleteFunc(slices.Clone(leading), func(index int) bool { return !slices.Contains(chosen.sources, index) }))
	switch {
	case len(chosen.sources) == given:
		return nil, chosen.nothingLeft()
	case given == 0 && leading != nil:
		return nil, errors.New("every given column is constant or mostly empty; give others, or none")
	}
	// Heavy tails on a log scale have no mean, so the columns to predict stay as they are.
	p, err := prepare(ctx, data, chosen, cmp.Or(given, len(chosen.sources)), options.Seed)
	if err != nil {
		return nil, err
	}
	if rows := vec.Sum(p.weights); rows < folds {
		return nil, fmt.Errorf("a density needs at least %d rows, to hold some out, and there are %.0f", folds, rows)
	}
	p.reduceRepeats()
	names := columnNames(p.columns)
	b := blend{Columns: p.columns, Given: given, Constants: p.constants}
	b.Summary = DensitySummary{Rows: data.Rows(), Columns: names[given:], Given: names[:given], Notes: p.notes}
	if err := b.fit(ctx, p); err != nil {
		return nil, err
	}
	return &Density{stored: b}, nil
}

// reduceRepeats counts a table that holds every row several times as one copy. Otherwise each
// held-out row would have a twin to predict it.
func (p *prepared) reduceRepeats() {
	const fewestRows = 20 // below this the repeats are taken to be real
	if copies := slices.Min(p.weights); p.size() >= fewestRows && p.chanceRepeats() < copies {
		for i, weight := range p.weights {
			p.weights[i] = math.Round(weight / copies)
		}
	}
}

// Score returns the log density of each row, conditional on the given columns if there are any.
// Missing cells are integrated out, and a row with none of the density's columns gets NaN.
func (d *Density) Score(ctx context.Context, data Data) ([]float64, error) {
	b := d.stored
	required := len(b.Columns)
	if b.Given > 0 { // a table for prediction lacks the others
		required = b.Given
	}
	sources, err := data.locate(b.Columns, required)
	if err != nil {
		return nil, err
	}
	scores := slices.Repeat([]float64{math.NaN()}, data.Rows())
	return scores, view{data, sources, b.Columns}.eachBatch(ctx, "scoring rows", func(observed []int) func(batch) {
		given, _ := slices.BinarySearch(observed, b.Given)
		if given == len(observed) {
			return func(batch) {}
		}
		scorers := d.scorers.get(observed, func() (scorers []scorer) {
			for _, p := range b.Parts {
				scorers = append(scorers, newScorer(marginals(p.Components, observed), given))
			}
			return scorers
		})
		scaling := stretchOf(pick(b.Columns, observed), given)
		return func(rows batch) {
			for i, score := range b.mix(scorers, rows.points) {
				scores[rows.rows[i]] = score - scaling.at(rows.points.Row(i))
			}
		}
	})
}

// mix returns the log density of the blend, from a scorer for each part.
func (b blend) mix(scorers []scorer, points vec.Matrix) []float64 {
	parts := block{logs: vec.NewMatrix(len(scorers), points.Rows), totals: make([]float64, points.Rows), sums: make([]float64, points.Rows)}
	for i, s := range scorers {
		s.score(parts.logs.Row(i), points)
		vec.Shift(parts.logs.Row(i), parts.logs.Row(i), math.Log(b.Parts[i].Weight))
	}
	parts.normalise(exactReach)
	return parts.totals
}

// scorer computes the log density of a mixture, conditional on some leading columns.
type scorer struct {
	joint, marginal *evaluator
	given           int
}

func newScorer(components []component, given int) scorer {
	s := scorer{joint: newEvaluator(components), given: given}
	if given > 0 {
		s.marginal = newEvaluator(marginals(components, indexes(given)))
	}
	return s
}

func (s scorer) score(dst []float64, points vec.Matrix) {
	s.joint.each(points, func(first int, _ vec.Matrix, totals []float64) { copy(dst[first:], totals) })
	if points.Cols = s.given; s.given > 0 {
		s.marginal.each(points, func(first int, _ vec.Matrix, totals []float64) {
			vec.Axpy(dst[first:][:len(totals)], -1, totals)
		})
	}
}
