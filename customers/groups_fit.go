package customers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

const (
	mostGroups = 64
	// leastMembers is the least mean size of a group.
	leastMembers = 20
	// leastGroupWeeks is the shortest early period from which groups can be told apart.
	leastGroupWeeks = 2
	// Groups are looked for in an even sample of about this many customers or events at most.
	groupCustomers, groupEvents = 20_000, 500_000
)

// grouper fits the collective factor of one response, on top of its individual model.
type grouper struct {
	// Groups are looked for among some of the customers, and ledgers are kept of those of whole.
	// That is the same until the groups are widened to everyone.
	some, whole, everyone *design
	course                course
	calendar              []float64
	cut                   int // the first held-out day

	users     []string
	residuals vec.Matrix // a row for each of the users and a column for each early week
	members   []uint8
	count     int
}

func (t *training) newGrouper(whole *design, models []responseModel, response int) *grouper {
	some := whole.every(1 + max(t.survey.Customers/groupCustomers, t.survey.events()/groupEvents))
	return &grouper{
		some: some, whole: some, everyone: whole, course: courses(models, t.whole)[response], calendar: models[response].Calendar.factors(t.whole),
		cut: t.early.days(), count: 1,
	}
}

// choose returns the groups that predict held-out days best, or nil if none clearly help. It also
// returns their ledgers of the early days, without the calendar.
func (g *grouper) choose(ctx context.Context) (*groupModel, []ledger, error) {
	task := progress.Start(ctx, "looking for groups", 0)
	best, bestTrial := *g, couplingTrial{gains: make([]float64, len(g.calendar)-g.cut)}
	// Weekly medians see nothing of customers who are silent in nearly all weeks.
	const mostMisses, leastWeeklyRate = 3, 0.15
	sparse := 7*g.everyone.observed[g.course.Response].Count < leastWeeklyRate*g.everyone.exposure
	for misses := 0; ; task.Advance(1) {
		trial, err := g.tryCouplings(ctx)
		if err != nil {
			return nil, nil, err
		}
		if misses++; clearlyAbove(trial.gains, bestTrial.gains) {
			best, bestTrial, misses = *g, trial, 0
		}
		// Where finer groups gain less than coarser ones that helped, still finer ones are past the peak.
		pastPeak := best.count > 1 && misses == mostMisses-1 && vec.Sum(trial.gains) < vec.Sum(bestTrial.gains)
		if misses == mostMisses || pastPeak || sparse {
			break
		}
		if doubled, err := g.double(ctx); err != nil {
			return nil, nil, err
		} else if !doubled {
			break
		}
	}
	if bestTrial.model == nil {
		return nil, nil, nil
	}
	if best.whole != best.everyone {
		err := best.widen(ctx)
		if err == nil {
			bestTrial, err = best.tryCouplings(ctx)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	early := make([]ledger, best.count)
	for i, l := range bestTrial.ledgers {
		early[i] = ledger{Observed: l.Observed[:g.cut], Expected: make([]float64, g.cut)}
		vec.Div(early[i].Expected, l.Expected[:g.cut], g.calendar)
	}
	model, err := best.finish(ctx, bestTrial)
	return model, early, err
}

// clearlyAbove compares daily gains in pairs, since a day's shock moves them all together.
func clearlyAbove(gains, others []float64) bool {
	// A gain of 1.5 of its standard errors needs a coupling of about 3 of its own.
	const leastErrors, leastNats = 1.5, 3
	differences := floats.SubTo(make([]float64, len(gains)), gains, others)
	mean, deviation := stat.MeanStdDev(differences, nil)
	return vec.Sum(differences) > leastNats && mean > leastErrors*deviation/math.Sqrt(float64(len(gains)))
}

// double clusters the customers into twice as many groups, and reports false if there are too few for that.
func (g *grouper) double(ctx context.Context) (bool, error) {
	if g.cut/7 < leastGroupWeeks {
		return false, nil
	}
	if g.users == nil {
		if err := g.measureResiduals(ctx); err != nil {
			return false, err
		}
	}
	if 2*g.count > min(mostGroups, len(g.users)/leastMembers) {
		return false, nil
	}
	// Splitting every group at once would halve some true groups and leave others joined.
	for target, more := 2*g.count, max(1, g.count/4); g.count < target; {
		g.members, g.count = splitGroups(g.residuals, g.members, g.count, more), g.count+more
		if err := refineGroups(ctx, g.residuals, g.members, g.count); err != nil {
			return false, err
		}
	}
	return true, nil
}

// residualPass returns each customer's weekly residuals (equation 5.8), scaled so that heavy and
// light customers can be compared.
type residualPass struct {
	During period
	Course course
	Weeks  int // from the start
}

type weeklyResiduals struct {
	Users  []string
	Values []float64
}

// Run implements shard.Pass.
func (p residualPass) Run(_ context.Context, blocks []*block) (result weeklyResiduals, _ error) {
	weeks := p.Weeks
	traceAll(blocks, []course{p.Course}, p.During, func(_ int, t *tracer) {
		row, expected := make([]float64, p.During.days()/7+1), 0.0
		t.predict(func(_ int, from, to, rate float64) {
			for week := int(from) / 7; from < to; week++ {
				end := min(to, float64(7*week+7))
				count := rate * (t.Calendar.at(end) - t.Calendar.at(from))
				if row[week], from = row[week]-count, end; week < weeks {
					expected += count
				}
			}
		}, func(_, day int, _ float64) { row[day/7]++ })
		const leastMean = 0.1
		floats.Scale(1/math.Sqrt(leastMean+expected/float64(weeks)), row)
		result.Users, result.Values = append(result.Users, t.user()), append(result.Values, row[:weeks]...)
	})
	return result, nil
}

func (g *grouper) measureResiduals(ctx context.Context) error {
	var values []float64
	err := shard.Fold(ctx, g.some.shards, residualPass{g.whole.period, g.course, g.cut / 7}, func(part weeklyResiduals) {
		g.users, values = append(g.users, part.Users...), append(values, part.Values...)
	})
	g.residuals, g.members = vec.View(len(g.users), g.cut/7, values), make([]uint8, len(g.users))
	return err
}

// joinPass puts each customer in the group whose centre is nearest to their residuals.
type joinPass struct {
	Residuals residualPass
	Centres   [][]float64
}

// Run implements shard.Pass.
func (p joinPass) Run(ctx context.Context, blocks []*block) (membership, error) {
	residuals, err := p.Residuals.Run(ctx, blocks)
	joined := membership{Users: residuals.Users}
	for row := range slices.Chunk(residuals.Values, p.Residuals.Weeks) {
		joined.Members = append(joined.Members, nearestCentre(row, p.Centres))
	}
	return joined, err
}

// widen takes the groups from the sample to all customers. They cannot be split after that.
func (g *grouper) widen(ctx context.Context) error {
	sampled := g.whole != g.everyone
	if g.whole = g.everyone; !sampled || g.count == 1 {
		return nil
	}
	pass := joinPass{residualPass{g.whole.period, g.course, g.cut / 7}, groupMedians(g.residuals, g.members, g.count)}
	g.users, g.members = make([]string, 0, g.whole.customers), nil
	return shard.Fold(ctx, g.whole.shards, pass, func(part membership) {
		g.users, g.members = append(g.users, part.Users...), append(g.members, part.Members...)
	})
}

func (g *grouper) membership() *membership {
	if g.count == 1 {
		return &membership{Count: 1}
	}
	return &membership{g.count, g.users, g.members}
}

// ledgers returns the groups' ledgers with the calendar, and with the deviations of any groups given.
func (g *grouper) ledgers(ctx context.Context, groups []group) ([]ledger, error) {
	return g.whole.groupLedgers(ctx, g.course, g.membership(), groups, g.calendar)
}

// reach doubles the groups up to a count, and reports false if there are too few customers or weeks for it.
func (g *grouper) reach(ctx context.Context, count int) (bool, error) {
	for g.count < count {
		if doubled, err := g.double(ctx); !doubled || err != nil {
			return false, err
		}
	}
	return true, nil
}

// daySamples returns, for each group, the regression of some days of its ledger on all groups' moods.
func daySamples(ledgers []ledger, moods vec.Matrix, from, to int) []lasso.Sample {
	samples := make([]lasso.Sample, len(ledgers))
	for i, l := range ledgers {
		samples[i] = lasso.DenseSample(moods.Slice(from, to), l.Observed[from:to], l.Expected[from:to])
	}
	return samples
}

// couplingTrial is a fit of the couplings to the early days.
type couplingTrial struct {
	model   *groupModel
	ledgers []ledger
	moods   vec.Matrix
	penalty float64
	gains   []float64 // in log-likelihood, on each held-out day
}

func (g *grouper) tryCouplings(ctx context.Context) (trial couplingTrial, err error) {
	ledgers, err := g.ledgers(ctx, nil)
	if err != nil {
		return trial, err
	}
	trial.ledgers, trial.moods, trial.model = ledgers, moodsByDay(ledgers), &groupModel{*g.membership(), make([]group, g.count)}
	days := trial.moods.Rows
	shared, err := lasso.ChooseShared(ctx, daySamples(ledgers, trial.moods, 0, g.cut), daySamples(ledgers, trial.moods, g.cut, days))
	if err != nil {
		return trial, err
	}
	trial.penalty, trial.gains = shared.Penalty, make([]float64, days-g.cut)
	trial.model.setCouplings(shared.Fits, ledgers, ledgers, trial.moods.Slice(0, g.cut))
	for i, factors := range trial.model.factors(trial.moods.Slice(g.cut, days)) {
		for d, factor := range factors {
			trial.gains[d] += ledgers[i].Observed[g.cut+d]*math.Log(factor) - ledgers[i].Expected[g.cut+d]*(factor-1)
		}
	}
	return trial, nil
}

// setCouplings takes the fitted couplings. It sets each intercept so that, over the days of the moods,
// the group expects as much in its ledger with deviations as in its plain one.
func (m *groupModel) setCouplings(fits []lasso.Fit, plain, deviated []ledger, moods vec.Matrix) {
	for i, fit := range fits {
		m.Groups[i].Couplings, m.Groups[i].Intercept = fit.Weights, 0
	}
	for i, factors := range m.factors(moods) {
		if expected := vec.Dot(factors, deviated[i].Expected); expected > 0 {
			m.Groups[i].Intercept = math.Log(vec.Sum(plain[i].Expected[:moods.Rows]) / expected)
			m.Groups[i].Level = math.Log(vec.Dot(factors, plain[i].Expected) / expected)
		}
		m.Groups[i].Highest = math.Exp(m.Groups[i].Intercept) * slices.Max(append(factors, 0))
	}
}

// fit returns the model of the current groups.
func (g grouper) fit(ctx context.Context) (*groupModel, error) {
	if err := g.widen(ctx); err != nil {
		return nil, err
	}
	trial, err := g.tryCouplings(ctx)
	if err != nil {
		return nil, err
	}
	return g.finish(ctx, trial)
}

// finish chooses the second penalty of equation 5.10 on the held-out days, and then fits couplings,
// deviations and couplings again to all days.
func (g *grouper) finish(ctx context.Context, trial couplingTrial) (_ *groupModel, err error) {
	model, ledgers, deviationPenalty := trial.model, trial.ledgers, math.Inf(1)
	if g.count > 1 {
		if deviationPenalty, err = g.chooseDeviationPenalty(ctx, model.factors(trial.moods)); err != nil {
			return nil, err
		}
	}
	for i, l := range ledgers {
		model.Groups[i].Observed, model.Groups[i].Expected = byWeek(l.Observed), byWeek(l.Expected)
	}
	if err := trial.refit(ctx, ledgers); err != nil || math.IsInf(deviationPenalty, 1) {
		return model, err
	}
	if err := g.fitDeviations(ctx, model, model.factors(trial.moods), deviationPenalty); err != nil {
		return nil, err
	}
	if ledgers, err = g.ledgers(ctx, model.Groups); err != nil {
		return nil, err
	}
	return model, trial.refit(ctx, ledgers)
}

// refit fits the couplings to all days of ledgers that hold any deviations.
func (t couplingTrial) refit(ctx context.Context, ledgers []ledger) error {
	fits, err := lasso.FitShared(ctx, daySamples(ledgers, t.moods, 0, t.moods.Rows), t.penalty)
	if err == nil {
		t.model.setCouplings(fits, t.ledgers, ledgers, t.moods)
	}
	return err
}
