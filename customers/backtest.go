package customers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
)

// candidate is a fit of one response to the early period, and how it forecast the late one.
type candidate struct {
	model    responseModel
	factors  []float64
	penalty  float64
	grid     []float64
	hessian  []float64
	backtest totals // by day
	// actual and expected are the counts of each customer who was known before the late period.
	actual, expected []float64
	noises           []float64 // see outlook
}

// losses returns that of each customer's count, in nats. A simulation of few paths adds count × noise / 2
// to it. That is taken off, or it would favour the models in which responses cause nothing.
func (c candidate) losses() []float64 {
	losses := make([]float64, len(c.actual))
	for customer, actual := range c.actual {
		losses[customer] = (poissonDeviance(actual, c.expected[customer]) - actual*c.noises[customer]) / 2 / c.model.noise()
	}
	return losses
}

// chooser settles the penalty, the calendar and the optional features of each response. A weight
// that sharpens tomorrow's rate can spoil next quarter's, so it judges forecasts of the whole late period.
type chooser struct {
	*training
	*alternation
	cohorts shard.Set[cohort]
}

const (
	// Each penalty is this share of the one before, starting from that which keeps all weights at zero.
	penaltyRatio = 1. / 4
	penalties    = 5
	// Settings are chosen on an even sample of about this many customers or events at most. Beyond
	// that, shocks that all customers share limit what a backtest can tell.
	backtestCustomers, backtestEvents = 8000, 250_000
)

func (t *training) chooseSettings(ctx context.Context) ([]candidate, error) {
	if err := t.drawSample(ctx); err != nil {
		return nil, err
	}
	designs, err := buildDesigns(ctx, t.sampled, t.space, t.early)
	if err != nil {
		return nil, err
	}
	models := make([]responseModel, len(t.space.Words.Responses))
	for response := range models {
		models[response] = constantModel(response, designs[0])
		// By default, the start of the log has about a third of the say of its end.
		models[response].Forgetting = 1 / float64(max(1, t.whole.days()))
		models[response].Calendar.Holidays = newHolidays(t.options.Holidays, t.location)
	}
	c := chooser{t, newAlternation(designs[0], models, roughGridTolerance, progress.Start(ctx, "backtesting", 0)), designs[0].cohortsOf(t.sampled)}
	return c.choose(progress.With(ctx, nil))
}

func (c chooser) choose(ctx context.Context) ([]candidate, error) {
	chosen, err := c.startWithoutWindows(ctx)
	if err != nil {
		return nil, err
	}
	bare, basic := slices.Clone(chosen), func(col column) bool { return !col.isAttribute() && !col.isProduct() }
	if err := c.walkPenalties(ctx, chosen, c.space.factors(basic)); err != nil {
		return nil, err
	}
	if err := c.offerListening(ctx, chosen); err != nil {
		return nil, err
	}
	for _, optional := range []func(column) bool{column.isAttribute, column.isProduct} {
		if err := c.offer(ctx, chosen, optional); err != nil {
			return nil, err
		}
	}
	if err := c.offerForgetting(ctx, chosen); err != nil {
		return nil, err
	}
	if isNew := c.newChannels(); slices.Contains(isNew, true) {
		c.admitNewChannels(chosen, isNew)
		return chosen, nil // Their effect would pass for a trend.
	}
	return chosen, c.offerTrend(ctx, chosen, bare)
}

// startWithoutWindows fits own rates and leaving alone, and chooses the calendar from that.
func (c chooser) startWithoutWindows(ctx context.Context) ([]candidate, error) {
	if err := c.refitPriors(ctx); err != nil {
		return nil, err
	}
	chosen, err := c.backtest(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.widenCalendars(ctx, chosen, weekdayTerm, holidayTerm, seasonTerm, sharpSeasonTerm); err != nil {
		return nil, err
	}
	// Weekdays and holidays hardly change a customer's total, so only a season calls for a new backtest.
	if slices.ContainsFunc(c.models, func(m responseModel) bool { return m.Calendar.hasSeason() }) {
		if err := c.refitPriors(ctx); err != nil {
			return nil, err
		}
		if chosen, err = c.backtest(ctx); err != nil {
			return nil, err
		}
	}
	for response := range chosen {
		chosen[response].model = c.models[response]
		chosen[response].factors, chosen[response].penalty = withoutWindows(len(c.models[response].Weights)), 1
	}
	return chosen, nil
}

// walkPenalties lowers the penalty step by step, until it is far below the natural one. Poor forecasts do
// not stop it, since they may get worse before they get better. Totals over a long time often cannot
// tell fits apart, so of those that forecast about as well as the best, it keeps the most natural.
func (c chooser) walkPenalties(ctx context.Context, chosen []candidate, factors []float64) error {
	walked := make([][]candidate, len(chosen))
	var wanted []windowFit
	for _, response := range c.happening() {
		walked[response], wanted = chosen[response:response+1:response+1], append(wanted, windowFit{response, factors, penaltyRatio, true})
	}
	worthTrying := func(w windowFit) bool { return c.worthTrying(w, walked[w.response]) }
	for step := 0; step < penalties && slices.ContainsFunc(wanted, worthTrying); step++ {
		tried, err := c.try(ctx, wanted)
		if err != nil {
			return err
		}
		for i, w := range wanted {
			walked[w.response], wanted[i].penalty = append(walked[w.response], tried[w.response]), w.penalty*penaltyRatio
		}
	}
	for _, w := range wanted {
		list, natural := walked[w.response], c.naturalPenalty(w.response)
		list[0].penalty = list[1].penalty / penaltyRatio
		slices.SortStableFunc(list, func(a, b candidate) int {
			return cmp.Compare(math.Abs(math.Log(a.penalty/natural)), math.Abs(math.Log(b.penalty/natural)))
		})
		chosen[w.response] = holdout.Preferred(list, candidate.losses)
	}
	return nil
}

// naturalPenalty just shuts out noise: the slope of the loss in a useless weight has a deviation of
// about 0.2/√occasions.
func (c chooser) naturalPenalty(response int) float64 {
	return 0.5 * math.Sqrt(c.models[response].noise()/c.design.observed[response].Count)
}

// worthTrying is false of a penalty so low that it lets in nearly all noise. If the last one that was
// walked is clearly the best so far, the walk goes further, so as not to end on a slope.
func (c chooser) worthTrying(w windowFit, walked []candidate) bool {
	leastShare := 1. / 8
	if holdout.Preferred(walked, candidate.losses).penalty == walked[len(walked)-1].penalty {
		leastShare = 1. / 32
	}
	return w.relative || w.penalty > leastShare*c.naturalPenalty(w.response)
}

// offer lets optional columns in, and keeps them for each response whose forecast they improve.
func (c chooser) offer(ctx context.Context, chosen []candidate, optional func(column) bool) error {
	columns := c.space.columns()
	if !slices.ContainsFunc(columns, optional) {
		return nil
	}
	c.resume(chosen)
	var wanted []windowFit
	for _, response := range c.happening() {
		w := windowFit{response, slices.Clone(chosen[response].factors), chosen[response].penalty, false}
		if chosen[response].model.Fit.Weights == 0 {
			w.penalty, w.relative = penaltyRatio*penaltyRatio, true
		}
		for i, col := range columns {
			if optional(col) {
				w.factors[i] = 1
			}
		}
		wanted = append(wanted, w)
	}
	// It takes more than one round for the prior and new weights to settle who explains what.
	if err := c.round(ctx, wanted); err != nil {
		return err
	}
	return c.keepIfBetter(ctx, chosen, wanted)
}

// offerTrend comes last, since the windows may explain what looks like a trend. But they also take part of
// a real one, and cannot carry that forward. So a trend that is kept is tried once more, ahead of them,
// from the bare fits without windows.
func (c chooser) offerTrend(ctx context.Context, chosen, bare []candidate) error {
	c.resume(chosen)
	if err := c.widenCalendars(ctx, chosen, trendTerm); err != nil {
		return err
	}
	var wanted []windowFit
	for response := range chosen {
		model := &c.models[response]
		if chosen[response].model = *model; slices.Contains(model.Calendar.Terms, trendTerm) {
			model.Weights, model.Intercept, model.Prior = bare[response].model.Weights, bare[response].model.Intercept, bare[response].model.Prior
			wanted = append(wanted, windowFit{response, chosen[response].factors, chosen[response].penalty, false})
		}
	}
	if wanted == nil {
		return nil
	}
	for _, step := range []func(context.Context) error{c.refitCalendars, c.refitPriors, c.refitCalendars} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return c.keepIfBetter(ctx, chosen, wanted)
}

// offerListening lets customers leave all responses at once, and keeps that for each response whose forecast it improves.
func (c chooser) offerListening(ctx context.Context, chosen []candidate) error {
	if len(c.happening()) < 2 {
		return nil
	}
	c.resume(chosen)
	var wanted []windowFit
	for _, response := range c.happening() {
		c.models[response].Listens = true
		wanted = append(wanted, windowFit{response, chosen[response].factors, chosen[response].penalty, false})
	}
	if err := c.refitPriors(ctx); err != nil {
		return err
	}
	return c.keepIfBetter(ctx, chosen, wanted)
}

func (c chooser) keepIfBetter(ctx context.Context, chosen []candidate, wanted []windowFit) error {
	tried, err := c.try(ctx, wanted)
	if err != nil {
		return err
	}
	for _, w := range wanted {
		chosen[w.response] = holdout.Preferred([]candidate{chosen[w.response], tried[w.response]}, candidate.losses)
	}
	return nil
}

// resume makes the candidates the current fits.
func (c chooser) resume(candidates []candidate) {
	for response, from := range candidates {
		c.models[response], c.grids[response], c.fits[response].Hessian = from.model, from.grid, from.hessian
	}
}

func (c chooser) try(ctx context.Context, wanted []windowFit) ([]candidate, error) {
	if err := c.round(ctx, wanted); err != nil {
		return nil, err
	}
	tried, err := c.backtest(ctx)
	if err != nil {
		return nil, err
	}
	for _, w := range wanted {
		tried[w.response].factors, tried[w.response].penalty = w.factors, w.penalty
	}
	return tried, nil
}

// backtest forecasts the late period under the current fits.
func (c chooser) backtest(ctx context.Context) ([]candidate, error) {
	candidates, err := c.judge(ctx, c.models, nil, c.cohorts)
	for response := range candidates {
		candidates[response].grid, candidates[response].hessian = c.grids[response], c.fits[response].Hessian
	}
	c.task.Advance(1)
	return candidates, err
}

// judge scores a forecast of the late period, given the contacts that were made.
func (t *training) judge(ctx context.Context, models []responseModel, groupFactors [][][]float64, cohorts shard.Source[cohort]) ([]candidate, error) {
	if t.early.From == t.early.To {
		return candidatesOf(models, projection{}), nil // too short to judge anything, so the preferred model stands
	}
	plan := outline{Space: t.space, Responses: models, During: t.late, Contacts: contactPlan{Given: true, Until: never}, GroupFactors: groupFactors}
	pass := forecastPass{outline: plan, Effort: roughEffort.forFew(t.survey.Customers), Step: day}
	result, err := pass.project(ctx, cohorts)
	candidates, blur := candidatesOf(models, result), 0.0
	for _, c := range candidates {
		blur = max(blur, vec.Dot(c.actual, c.noises)/2/c.model.noise())
	}
	// The noise of very few paths is underrated, so where it could sway a choice there must be more.
	const harmlessNats, mostTimes = 3, 6
	if times := min(int(blur/harmlessNats), mostTimes); err == nil && times > 1 {
		pass.Effort = pass.Effort.times(times)
		result, err = pass.project(ctx, cohorts)
		candidates = candidatesOf(models, result)
	}
	return candidates, err
}

func candidatesOf(models []responseModel, result projection) []candidate {
	candidates := make([]candidate, len(models))
	for response, model := range models {
		candidates[response].model = model
	}
	for response, total := range result.Totals {
		candidates[response].backtest = total
	}
	for i, o := range result.Outlooks {
		if c := &candidates[i%len(models)]; !result.New[i/len(models)] {
			c.actual, c.expected, c.noises = append(c.actual, result.Counts[i]), append(c.expected, o.Count), append(c.noises, o.Noise)
		}
	}
	return candidates
}

// drawSample brings the customers on whom settings are judged into memory.
func (t *training) drawSample(ctx context.Context) (err error) {
	some := shard.Every(t.source, 1+max(t.survey.Customers/backtestCustomers, t.survey.events()/backtestEvents))
	t.sampled, err = shard.Collect(ctx, some, shard.Func[[]history, []history](func(_ context.Context, h []history) ([]history, error) { return h, nil }))
	return err
}

// widenCalendars offers terms to the current fits, given their backtests, and fits those that are kept.
func (c chooser) widenCalendars(ctx context.Context, backtested []candidate, offered ...term) error {
	ledgers, err := c.design.ledgers(ctx, courses(c.models, c.early))
	if err != nil {
		return err
	}
	for _, response := range c.happening() {
		model, backtest := &c.models[response], backtested[response].backtest
		if backtest.Counts == nil {
			continue
		}
		late := ledger{Observed: backtest.ActualCounts, Expected: make([]float64, len(backtest.Counts))}
		vec.Div(late.Expected, backtest.Counts, model.Calendar.factors(c.late))
		if model.Calendar, err = model.Calendar.widened(ctx, ledgers[response].followedBy(late, c.late), c.whole, c.early, offered...); err != nil {
			return err
		}
		if err := model.Calendar.fit(ctx, ledgers[response], c.early, everyDay); err != nil {
			return err
		}
	}
	return nil
}
