package customers

import (
	"context"
	"slices"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// deviationPass regroups the rows of a shard by group, with the count that the rest of the model
// expects of each row as its exposure. It does so for each of several runs of days.
type deviationPass struct {
	During    period
	Course    course
	Members   *membership
	Calendars []*warp       // by group, with the couplings
	Runs      []shard.Range // consecutive, and covering all days
}

// groupRows are one group's rows in one run of days.
type groupRows struct {
	Blocks   []lasso.Block
	Observed lasso.Observed
}

// Run implements shard.Pass. The result is by run, then by group.
func (p deviationPass) Run(_ context.Context, blocks []*block) ([]groupRows, error) {
	columns, result := len(p.Course.Weights), make([]groupRows, len(p.Runs)*p.Members.Count)
	for i := range result {
		result[i].Observed.Features = make([]float64, columns)
	}
	var stays []vec.Steps
	traceAll(blocks, []course{p.Course}, p.During, func(_ int, t *tracer) {
		if t.stay == 0 {
			stays = t.block.separate(columns)
		}
		g := p.Members.of(t.user())
		steps, cursor := make([]lasso.Steps, len(p.Runs)), stays[t.stay].Cursor(columns)
		for i := range steps {
			steps[i] = lasso.Steps{Steps: stays[t.stay], Exposures: make([]float32, t.last-t.first+1)}
		}
		t.predict(func(row int, from, to, rate float64) {
			for i, run := range p.Runs {
				if from, to := max(from, float64(run.From)), min(to, float64(run.To)); from < to {
					steps[i].Exposures[row-t.first] += float32(rate * (p.Calendars[g].at(to) - p.Calendars[g].at(from)))
				}
			}
		}, func(row, day int, _ float64) {
			run := slices.IndexFunc(p.Runs, func(run shard.Range) bool { return day < run.To })
			result[run*p.Members.Count+g].Observed.Add(lasso.Observed{Count: 1, Features: cursor.Row(row - t.first)})
		})
		for i, all := range steps {
			if rows := &result[i*p.Members.Count+g]; slices.ContainsFunc(all.Exposures, isExposed) {
				rows.Blocks = append(rows.Blocks, exposedRows(all, columns))
			}
		}
	})
	return result, nil
}

func isExposed(exposure float32) bool { return exposure > 0 }

// exposedRows drops the rows before the first with an exposure and after the last.
func exposedRows(all lasso.Steps, columns int) *lasso.Steps {
	from, to := slices.IndexFunc(all.Exposures, isExposed), len(all.Exposures)
	for !isExposed(all.Exposures[to-1]) {
		to--
	}
	return &lasso.Steps{Steps: all.Cursor(columns).Rows(from, to), Exposures: all.Exposures[from:to]}
}

// deviationSamples returns, by run of days and then by group, the regression for the groups' own weights.
func (g *grouper) deviationSamples(ctx context.Context, couplings [][]float64, runs ...shard.Range) ([]lasso.Sample, error) {
	pass := deviationPass{g.whole.period, g.course, g.membership(), withCalendar(g.calendar, couplings), runs}
	rows := make([]groupRows, len(runs)*g.count)
	err := shard.Fold(ctx, g.some.shards, shard.Func[[]*block, []groupRows](pass.Run), func(parts []groupRows) {
		for i, part := range parts {
			rows[i].Blocks = append(rows[i].Blocks, part.Blocks...)
			rows[i].Observed.Add(part.Observed)
		}
	})
	samples := make([]lasso.Sample, len(rows))
	for i, r := range rows {
		samples[i] = lasso.Sample{Shards: shard.Slice[[]lasso.Block]{r.Blocks}, Observed: []lasso.Observed{r.Observed}}
	}
	return samples, err
}

// chooseDeviationPenalty returns +Inf if the groups do best with the shared weights.
func (g *grouper) chooseDeviationPenalty(ctx context.Context, couplings [][]float64) (float64, error) {
	samples, err := g.deviationSamples(ctx, couplings, shard.Range{To: g.cut}, shard.Range{From: g.cut, To: g.whole.days()})
	if err != nil {
		return 0, err
	}
	shared, err := lasso.ChooseShared(ctx, samples[:g.count], samples[g.count:])
	return shared.Penalty, err
}

func (g *grouper) fitDeviations(ctx context.Context, model *groupModel, couplings [][]float64, penalty float64) error {
	samples, err := g.deviationSamples(ctx, couplings, shard.Range{To: g.whole.days()})
	if err != nil {
		return err
	}
	fits, err := lasso.FitShared(ctx, samples, penalty)
	for i, fit := range fits {
		model.Groups[i].Deviations = fit.Weights
	}
	return err
}
