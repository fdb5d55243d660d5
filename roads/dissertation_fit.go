package roads

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/mixture"
	"github.com/habitcast/habitcast/roads/network"
)

// The settings that section 4.6.1 chooses among, from the smoothest.
var (
	bandwidths     = []float64{3, 2.5, 2, 1.5, 1}
	spreads        = []float64{5, 4, 3, 2, 1}
	concentrations = []float64{1, 3, 10, 30, 100, 300}
	otherDayShares = []float64{1, 0.3, 0.05}
)

// leastInSlot is the fewest samples from which an hour gets an estimator of its own.
const leastInSlot = 30

// hourlyFit is the work of fitting the dissertation's estimator.
type hourlyFit struct {
	net     *network.Network
	graph   *linkGraph
	groups  [][]observation
	options Options
}

func newHourlyFit(ctx context.Context, samples *Samples, seen *survey, graph *linkGraph, options Options) (*hourlyFit, error) {
	if slices.Max(seen.slots[:]) < leastInSlot {
		options.Hours = NoHours
	}
	groups, err := samples.bySlot(ctx, options.Hours == NoHours)
	return &hourlyFit{seen.net, graph, groups, options}, err
}

func (f *hourlyFit) firstSettings() spatialPass {
	settings := spatialPass{Basis: f.options.Basis, Objective: f.options.Objective, Bandwidth: 1.5, Spread: 3, Least: leastInSlot}
	if f.options.Hours == NoHours {
		settings.Least = 1
	}
	return settings
}

// run returns the estimator of all trips. It also returns that without the validation trips if it
// is asked for or was needed, and if there are enough trips for one.
func (f *hourlyFit) run(ctx context.Context, wantRehearsal bool) (final, rehearsed *dissertation, err error) {
	settings, err := f.chooseSettings(ctx)
	if err != nil {
		return nil, nil, err
	}
	if final, err = f.fit(ctx, settings, f.groups); err != nil {
		return nil, nil, err
	}
	if !wantRehearsal && f.options.Hours != SmoothHours {
		return final, nil, nil
	}
	settings.Rehearse = true
	if rehearsed, err = f.fit(ctx, settings, f.groups); err != nil || !rehearsed.valid(f.net.Links()) {
		return final, nil, err
	}
	if f.options.Hours == SmoothHours {
		final.Kernel, err = f.chooseKernel(ctx, rehearsed)
		rehearsed.Kernel = final.Kernel
	}
	return final, rehearsed, err
}

func (f *hourlyFit) fit(ctx context.Context, settings spatialPass, groups [][]observation) (*dissertation, error) {
	d := &dissertation{Settings: settings, Hours: f.options.Hours, Kernel: dayKernel{100, 0.3}}
	task := progress.Start(ctx, "fitting hours", slots)
	source := shard.MapFunc(shard.Slice[[]observation](groups), func(group []observation) slotShard { return slotShard{group, f.graph} })
	err := shard.Fold(progress.With(ctx, nil), source, settings, func(s spatial) {
		d.Slots = append(d.Slots, s)
		task.Advance(1)
	})
	d.attach(f.net, f.graph)
	return d, err
}

// chooseSettings tries the spreads, and then the bandwidths, on the validation trips of a few slots.
func (f *hourlyFit) chooseSettings(ctx context.Context) (spatialPass, error) {
	best, trial := f.firstSettings(), f.typicalSlots()
	losses := map[spatialPass]float64{}
	choose := func(setting func(*spatialPass) *float64, values []float64) (err error) {
		var choice holdout.Choice[spatialPass]
		for _, value := range values {
			candidate := best
			*setting(&candidate) = value
			if _, known := losses[candidate]; !known {
				if losses[candidate], err = f.validationLoss(ctx, candidate, trial); err != nil {
					return err
				}
			}
			if !choice.Consider(candidate, losses[candidate]) {
				break
			}
		}
		best = choice.Best
		return nil
	}
	err := choose(func(s *spatialPass) *float64 { return &s.Spread }, spreads)
	if err == nil && best.Basis.isMixed() {
		err = choose(func(s *spatialPass) *float64 { return &s.Bandwidth }, bandwidths)
	}
	return best, err
}

// typicalSlots keeps the slots of the samples at the quartiles, when slots are ordered by size.
func (f *hourlyFit) typicalSlots() [][]observation {
	order, total := make([]int, slots), 0
	for slot, group := range f.groups {
		order[slot], total = slot, total+len(group)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(f.groups[a]), len(f.groups[b])) })
	kept, passed := make([][]observation, slots), 0
	for _, slot := range order {
		before := passed
		passed += len(f.groups[slot])
		if 4*before/(total+1) < 4*passed/(total+1) {
			kept[slot] = f.groups[slot]
		}
	}
	return kept
}

func (f *hourlyFit) validationLoss(ctx context.Context, settings spatialPass, groups [][]observation) (float64, error) {
	settings.Rehearse = true
	d, err := f.fit(ctx, settings, groups)
	if err != nil || !d.valid(f.net.Links()) {
		return 0, err
	}
	d.Hours = SeparateHours
	held, links, weights := f.validationSamples(groups)
	losses := make([]float64, len(held))
	err = eachLink(ctx, d, links, func(r reader, i int) {
		losses[i] = -r.at(weekTime(held[i].When), leastMetres).logDensityOfLog(float64(held[i].LogPace))
	})
	return vec.Dot(losses, weights), err
}

// validationSamples returns some of the held observations in the order of their links.
func (f *hourlyFit) validationSamples(groups [][]observation) (held []observation, links []network.Link, weights []float64) {
	const most = 10_000
	for _, group := range groups {
		_, part := splitHeld(group)
		held = append(held, part...)
	}
	sortByLink(held)
	for _, run := range linkRuns(held) {
		for _, o := range run {
			links, weights = append(links, o.Link), append(weights, f.options.Objective.weight(len(run)))
		}
	}
	return thinned(held, most), thinned(links, most), thinned(weights, most)
}

func (f *hourlyFit) chooseKernel(ctx context.Context, rehearsed *dissertation) (dayKernel, error) {
	held, links, weights := f.validationSamples(f.groups)
	densities := vec.NewMatrix(len(held), slots)
	err := eachLink(ctx, rehearsed, links, func(r reader, i int) {
		for slot := range slots {
			var only [slots]float64
			if only[slot] = 1; len(rehearsed.Slots[slot].Links) > 0 {
				densities.Row(i)[slot] = math.Exp(r.(*dissertationReader).mixed(only, leastMetres).logDensityOfLog(float64(held[i].LogPace)))
			}
		}
	})
	var choice holdout.Choice[dayKernel]
	for _, concentration := range concentrations {
		for _, otherDays := range otherDayShares {
			trial, loss := dissertation{Hours: SmoothHours, Kernel: dayKernel{concentration, otherDays}, Slots: rehearsed.Slots}, 0.0
			for i, o := range held {
				shares := trial.slotShares(weekTime(o.When))
				loss -= weights[i] * math.Log(vec.Dot(shares[:], densities.Row(i)))
			}
			choice.Consider(trial.Kernel, loss)
		}
	}
	return choice.Best, err
}

// ImportanceProblem returns the problem that gives the dissertation's link importances (equation
// 4.11 or 4.12) for the hour of a time, with r = 1.5 and β = 3. It is for comparing solvers.
func ImportanceProblem(ctx context.Context, samples *Samples, at time.Time, options Options) (mixture.Problem, error) {
	options.Method = Dissertation
	if err := options.Check(); err != nil {
		return mixture.Problem{}, err
	}
	seen, err := samples.survey(ctx)
	if err != nil {
		return mixture.Problem{}, err
	}
	f, err := newHourlyFit(ctx, samples, seen, newLinkGraph(seen.net), options.withDefaults())
	if err != nil {
		return mixture.Problem{}, err
	}
	group := f.groups[weekTimeOf(at.In(samples.first.Location())).slot()]
	if f.options.Hours == NoHours {
		group = f.groups[0]
	}
	if len(group) == 0 {
		return mixture.Problem{}, errors.New("that hour has no samples")
	}
	densities, err := f.firstSettings().fitDensities(ctx, group)
	if err != nil {
		return mixture.Problem{}, err
	}
	problem, _ := f.firstSettings().importanceProblem(densities, slotShard{group, f.graph})
	return problem, nil
}
