package customers

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/habitcast/habitcast/internal/lasso"
	"github.com/habitcast/habitcast/internal/vec"
)

func newHolidays(list []Holiday, location *time.Location) (h holidays) {
	list = slices.SortedFunc(slices.Values(list), func(a, b Holiday) int { return cmp.Or(a.Date.Compare(b.Date), cmp.Compare(a.Name, b.Name)) })
	var names []string
	for _, holiday := range list {
		date := dayStart(holiday.Date, location)
		if len(h.Days) > 0 && h.Days[len(h.Days)-1] == date {
			continue
		}
		const mostNames = 64
		if !slices.Contains(names, holiday.Name) && len(names) < mostNames {
			names = append(names, holiday.Name)
		}
		h.Days, h.Kinds = append(h.Days, date), append(h.Kinds, slices.Index(names, holiday.Name))
	}
	h.Names = len(names)
	return h
}

// fit fits the calendar's terms to the days of a ledger for which use is true.
func (c *calendar) fit(ctx context.Context, l ledger, during period, use func(day int) bool) error {
	counts, exposures := make([]float64, len(l.Observed)), make([]float64, len(l.Observed))
	for d := range counts {
		if use(d) && l.Expected[d] > 0 {
			counts[d], exposures[d] = l.Observed[d], l.Expected[d]
		}
	}
	features, total := c.features(during), vec.Sum(counts)
	if c.Weights, c.Intercept = make([]float64, features.Cols), 0; total == 0 {
		return nil
	}
	if features.Cols == 0 {
		c.Intercept = math.Log(total / vec.Sum(exposures))
		return nil
	}
	// A penalty of one event keeps the weight of a day without any finite.
	path := lasso.Path{Penalties: []float64{1 / total}, Tolerance: 0.01}
	fits, err := lasso.Solve(ctx, lasso.Poisson{Train: lasso.DenseSample(features, counts, exposures)}, path)
	if err == nil {
		c.Weights, c.Intercept = fits[0][0].Weights, fits[0][0].Intercept
	}
	return err
}

func everyDay(int) bool { return true }

// fold splits the days of a ledger: it reports whether a day is held out.
type fold func(day int) bool

// heldOutDeviances returns the deviance of each held-out day under the calendar fitted to the others.
func (c calendar) heldOutDeviances(ctx context.Context, l ledger, during period, folds []fold) (deviances []float64, _ error) {
	for _, heldOut := range folds {
		if err := c.fit(ctx, l, during, func(d int) bool { return !heldOut(d) }); err != nil {
			return nil, err
		}
		for d, factor := range c.factors(during) {
			if heldOut(d) && l.Expected[d] > 0 {
				deviances = append(deviances, poissonDeviance(l.Observed[d], l.Expected[d]*factor))
			}
		}
	}
	return deviances, nil
}

func poissonDeviance(observed, expected float64) float64 {
	const leastExpected = 1e-9
	if expected = max(expected, leastExpected); observed == 0 {
		return 2 * expected
	}
	return 2 * (observed*math.Log(observed/expected) - observed + expected)
}

// widened returns the calendar with each offered term that the log is long enough for and that helps
// on held-out days. A trend or a season has to reach into the future, so it is judged on the days
// after the early period. Weekdays and holidays are judged on all weeks in turn.
func (c calendar) widened(ctx context.Context, l ledger, whole, early period, offered ...term) (calendar, error) {
	const weekFolds = 5
	var byWeek []fold
	for remainder := range weekFolds {
		byWeek = append(byWeek, func(d int) bool { return d/7%weekFolds == remainder })
	}
	c.Seen = early
	for _, t := range offered {
		folds := []fold{func(d int) bool { return d >= early.days() }}
		if t == weekdayTerm || t == holidayTerm {
			folds = byWeek
		}
		if early.days() < leastDays[t] || t == holidayTerm && c.Holidays.Days == nil {
			continue
		}
		wider := c
		wider.Terms = append(slices.Clip(c.Terms), t)
		without, err := c.heldOutDeviances(ctx, l, whole, folds)
		if err != nil {
			return c, err
		}
		with, err := wider.heldOutDeviances(ctx, l, whole, folds)
		if err != nil {
			return c, err
		}
		// Days vary more than Poisson counts do, so the gain is measured in a typical day's deviance.
		const leastGain = 6
		if vec.Sum(without)-vec.Sum(with) > leastGain*max(1, vec.Sum(with)/float64(len(with))) {
			c = wider
		}
	}
	c.Weights = make([]float64, c.features(whole).Cols)
	return c, nil
}

// leastDays is how long the early period must be for a term to be offered.
var leastDays = map[term]int{weekdayTerm: 21, trendTerm: 91, seasonTerm: 365, sharpSeasonTerm: 365}
