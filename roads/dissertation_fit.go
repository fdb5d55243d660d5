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
	groups  shard.Set[slotShard]
	sizes   [slots]int
	options Options
}

func newHourlyFit(ctx context.Context, samples *Samples, seen *survey, graph *linkGraph, options Options) (*hourlyFit, error) {
	if slices.Max(seen.slots[:]) < leastInSlot {
		options.Hours = NoHours
	}
	sizes := seen.slots
	if options.Hours == NoHours {
		sizes = [slots]int{samples.rows}
	}
	progress.Start(ctx, "sorting samples by hour", 0)
	groups, err := samples.bySlot(ctx, options.Hours == NoHours)
	return &hourlyFit{seen.net, graph, groups, sizes, options}, err
}

func (f *hourlyFit) firstSettings() spatialSettings {
	settings := spatialSettings{Basis: f.options.Basis, Objective: f.options.Objective, Bandwidth: 1.5, Spread: 3, Least: leastInSlot}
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
	if final, err = f.fit(ctx, settings, allSlots); err != nil {
		return nil, nil, err
	}
	if !wantRehearsal && f.options.Hours != SmoothHours {
		return final, nil, nil
	}
	settings.Rehearse = true
	if rehearsed, err = f.fit(ctx, settings, allSlots); err != nil || !rehearsed.valid(f.net.Links()) {
		return final, nil, err
	}
	if f.options.Hours == SmoothHours {
		final.Kernel, err = f.chooseKernel(ctx, rehearsed)
		rehearsed.Kernel = final.Kernel
	}
	return final, rehearsed, err
}

func (f *hourlyFit) fit(ctx context.Context, settings spatialSettings, chosen slotMask) (*dissertation, error) {
	d := &dissertation{Settings: settings, Hours: f.options.Hours, Kernel: dayKernel{100, 0.3}}
	task := progress.Start(ctx, "fitting hours", slots)
	err := shard.Fold(progress.With(ctx, nil), f.groups, spatialPass{settings, chosen, f.graph}, func(s spatial) {
		d.Slots = append(d.Slots, s)
		task.Advance(1)
	})
	d.attach(f.net, f.graph)
	return d, err
}

// chooseSettings tries the spreads, and then the bandwidths, on the validation trips of a few slots.
func (f *hourlyFit) chooseSettings(ctx context.Context) (spatialSettings, error) {
	best := f.firstSettings()
	trial, err := f.validationOf(ctx, f.typicalSlots())
	if err != nil {
		return best, err
	}
	losses := map[spatialSettings]float64{}
	choose := func(setting func(*spatialSettings) *float64, values []float64) (err error) {
		var choice holdout.Choice[spatialSettings]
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
	err = choose(func(s *spatialSettings) *float64 { return &s.Spread }, spreads)
	if err == nil && best.Basis.isMixed() {
		err = choose(func(s *spatialSettings) *float64 { return &s.Bandwidth }, bandwidths)
	}
	return best, err
}

// typicalSlots returns the slots of the samples at the quartiles, when slots are ordered by size.
func (f *hourlyFit) typicalSlots() (kept slotMask) {
	order, total, passed := make([]int, slots), 0, 0
	for slot, size := range f.sizes {
		order[slot], total = slot, total+size
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(f.sizes[a], f.sizes[b]) })
	for _, slot := range order {
		if before := passed; 4*before/(total+1) < 4*(passed+f.sizes[slot])/(total+1) {
			kept |= 1 << slot
		}
		passed += f.sizes[slot]
	}
	return kept
}

// validation is a sample of the held observations of some slots, in the order of their links.
type validation struct {
	slots   slotMask
	held    []observation
	links   []network.Link
	weights []float64
}

func (f *hourlyFit) validationOf(ctx context.Context, chosen slotMask) (validation, error) {
	const wanted = 10_000
	v, total := validation{slots: chosen}, 0
	for slot, size := range f.sizes {
		if chosen.has(slot) {
			total += size
		}
	}
	perLink, stride, passed := make([]int32, f.net.Links()), 1+total/validationFold.Every/wanted, 0
	err := eachShard(ctx, f.groups, func(part slotShard) {
		for _, o := range part.observations {
			if !o.Held || !chosen.has(part.slot) {
				continue
			}
			if perLink[o.Link], passed = perLink[o.Link]+1, passed+1; passed%stride == 0 {
				v.held = append(v.held, o)
			}
		}
	})
	sortByLink(v.held)
	for _, o := range v.held {
		v.links, v.weights = append(v.links, o.Link), append(v.weights, f.options.Objective.weight(int(perLink[o.Link])))
	}
	return v, err
}

func (f *hourlyFit) validationLoss(ctx context.Context, settings spatialSettings, v validation) (float64, error) {
	settings.Rehearse = true
	d, err := f.fit(ctx, settings, v.slots)
	if err != nil || !d.valid(f.net.Links()) {
		return 0, err
	}
	d.Hours = SeparateHours
	losses := make([]float64, len(v.held))
	err = eachLink(ctx, d, v.links, func(r reader, i int) {
		losses[i] = -r.at(weekTime(v.held[i].When), leastMetres).logDensityOfLog(float64(v.held[i].LogPace))
	})
	return vec.Dot(losses, v.weights), err
}

func (f *hourlyFit) chooseKernel(ctx context.Context, rehearsed *dissertation) (dayKernel, error) {
	v, err := f.validationOf(ctx, allSlots)
	if err != nil {
		return dayKernel{}, err
	}
	held, weights := v.held, v.weights
	densities := vec.NewMatrix(len(held), slots)
	err = eachLink(ctx, rehearsed, v.links, func(r reader, i int) {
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
	slot := weekTimeOf(at.In(samples.first.Location())).slot()
	if f.options.Hours == NoHours {
		slot = 0
	}
	part, err := f.groups.Load(slot)
	if err != nil || len(part.observations) == 0 {
		return mixture.Problem{}, cmp.Or(err, errors.New("that hour has no samples"))
	}
	pass := spatialPass{f.firstSettings(), allSlots, f.graph}
	densities, err := pass.fitDensities(ctx, part.observations)
	if err != nil {
		return mixture.Problem{}, err
	}
	problem, _ := pass.importanceProblem(densities, part.observations)
	return problem, nil
}
