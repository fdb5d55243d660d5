package points

import (
	"context"
	"fmt"
	"math"

	"github.com/habitcast/habitcast/internal/vec"
)

// Model is a set of clusters. It is immutable and safe for concurrent use.
type Model struct {
	stored     clusters
	evaluators remembered[*evaluator]
}

// clusters is what a model file holds.
type clusters struct {
	Columns    []column
	Components []component
	Summary    Summary
}

// Summary says what was clustered, what was found, and how far that is certified.
type Summary struct {
	Rows         int      `json:"rows"`
	DistinctRows int      `json:"distinct_rows"`
	Columns      []string `json:"columns"`
	// LogScales has a knee k for each column that was clustered as asinh(value / k), which is a
	// logarithm for values well beyond k.
	LogScales map[string]float64 `json:"log_scales,omitempty"`
	Method    Method             `json:"method"`
	Shape     Shape              `json:"shape"`
	Sizes     []int              `json:"sizes"` // the rows of each cluster
	Asked     int                `json:"clusters_asked,omitempty"`
	Start     Start              `json:"start"`
	// Gap bounds how far the clusters' weights are from the best for their centres and shapes, in
	// mean log-likelihood. It is nil if the number of clusters was given: the weights are then the sizes.
	Gap *float64 `json:"gap"`
	// Shapes has the best clustering of each shape, and Counts that of each number of clusters along
	// the path of merges and splits from the best. Both are taken on EvidenceRows rows.
	Shapes       []Evidence `json:"evidence_by_shape,omitempty"`
	Counts       []Evidence `json:"evidence_by_clusters,omitempty"`
	EvidenceRows int        `json:"evidence_rows,omitempty"`
	Notes        []string   `json:"notes"`
}

// Evidence scores one clustering that the search met.
type Evidence struct {
	Shape    Shape `json:"shape"`
	Clusters int   `json:"clusters"`
	// LogRatio is its log marginal likelihood less that of the best one.
	LogRatio float64 `json:"log_ratio"`
}

// Guarantee says in plain words which steps are certified and which are not.
func (s Summary) Guarantee() string {
	start := fmt.Sprintf("the choice of exemplars, %d of %d candidates on %d rows (optimality gap %.1g)", s.Start.Exemplars, s.Start.Candidates, s.Start.Rows, s.Start.Gap)
	switch {
	case s.Method == Exemplars:
		return "Certified: " + start + ". It is the optimum for this bandwidth and tempering; others give other clusters."
	case s.Gap != nil:
		start += fmt.Sprintf(" and the final weights (gap %.1g)", *s.Gap)
	}
	return "Certified: " + start + ". Not certified: the number, centres and shapes of the clusters, which come from a local search."
}

// Summary describes the model. Its slices must not be changed.
func (m *Model) Summary() Summary { return m.stored.Summary }

// Density returns the mixture that the clusters form.
func (m *Model) Density() *Density {
	summary := DensitySummary{Rows: m.stored.Summary.Rows, Columns: m.stored.Summary.Columns}
	return &Density{stored: blend{Columns: m.stored.Columns, Parts: []part{{1, m.stored.Components}}, Summary: summary}}
}

// Assignment has an entry for each row.
type Assignment struct {
	// Clusters is the likeliest cluster, from 1.
	Clusters []int
	// Probabilities is the chance that the row came from that cluster.
	Probabilities []float64
	// LogDensities is the log density of the row's cells under all the clusters; it is low for an
	// unusual row, and NaN for an empty one.
	LogDensities []float64
}

// Assign puts each row in its likeliest cluster, judging by the cells that it has. Columns are
// found by name.
func (m *Model) Assign(ctx context.Context, data Data) (Assignment, error) {
	sources, err := data.locate(m.stored.Columns, len(m.stored.Columns))
	if err != nil {
		return Assignment{}, err
	}
	return m.assign(ctx, data, sources)
}

func (m *Model) assign(ctx context.Context, data Data, sources []int) (Assignment, error) {
	rows := data.Rows()
	a := Assignment{make([]int, rows), make([]float64, rows), make([]float64, rows)}
	err := view{data, sources, m.stored.Columns}.eachBatch(ctx, "assigning rows", func(observed []int) func(batch) {
		e := m.evaluators.get(observed, func() *evaluator { return newEvaluator(marginals(m.stored.Components, observed)) })
		scaling := stretchOf(pick(m.stored.Columns, observed), 0)
		if len(observed) == 0 {
			scaling.constant = math.NaN()
		}
		return func(b batch) {
			tame(b.points)
			e.each(b.points, func(first int, shares vec.Matrix, totals []float64) {
				a.record(b.rows[first:], shares)
				for i, total := range totals {
					a.LogDensities[b.rows[first+i]] = total - scaling.at(b.points.Row(first+i))
				}
			})
		}
	})
	return a, err
}

func (a Assignment) record(rows []int, shares vec.Matrix) {
	for k := range shares.Rows {
		for i, share := range shares.Row(k) {
			if row := rows[i]; share > a.Probabilities[row] {
				a.Clusters[row], a.Probabilities[row] = k+1, share
			}
		}
	}
}
