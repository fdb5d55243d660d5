package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/report"
)

// ConflictError says that no plan can keep all of a scenario's minimums.
type ConflictError struct {
	// Minimums and Maximums name the limits that cannot hold together.
	Minimums, Maximums []string
	// Shortfall is the least total by which the minimums are missed.
	Shortfall float64
	message   string
}

func (e *ConflictError) Error() string { return e.message }

func newConflictError(c *budget.Conflict, cause string) *ConflictError {
	e := &ConflictError{Shortfall: c.Shortfall}
	var floors, ceilings string
	e.Minimums, floors = describeLimits(c.Floors)
	if e.Maximums, ceilings = describeLimits(c.Ceilings); ceilings != "" {
		cause = "within " + ceilings + "; lower a minimum or raise a maximum"
	}
	cause, mend, _ := strings.Cut(cause, "; ")
	e.message = fmt.Sprintf("the budgets conflict: %s cannot be met %s, and the shortfall is %s; %s", floors, cause, money(c.Shortfall), mend)
	return e
}

func newRoundingError(terms *budget.Terms, broken []budget.Limit, contacts budget.Grid) *ConflictError {
	e := new(ConflictError)
	for _, l := range broken {
		if e.Shortfall += l.Breach(terms.Value(&l, contacts)); l.Floor {
			e.Minimums = append(e.Minimums, l.Name)
		} else {
			e.Maximums = append(e.Maximums, l.Name)
		}
	}
	_, text := describeLimits(broken)
	e.message = fmt.Sprintf("no whole numbers of contacts were found that keep %s, and the nearest miss by %s; leave room for a few contacts between minimums and maximums",
		text, money(e.Shortfall))
	return e
}

const tooFewCustomers = "with the customers who can be contacted, at one contact a period; lower the minimum"

// money writes whole amounts without decimals.
func money(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return report.Number(amount)
	}
	return strings.TrimSuffix(report.Fixed(amount, 2), ".00")
}

func describeLimits(limits []budget.Limit) (names []string, text string) {
	const mostShown = 6
	var texts []string
	for _, l := range limits {
		if slices.Contains(names, l.Name) {
			continue
		}
		names, text = append(names, l.Name), fmt.Sprintf("%q", l.Name)
		if isBudget(l) {
			text += fmt.Sprintf(" (%s %s)", kindOf(l), money(l.Bound))
		}
		texts = append(texts, text)
	}
	if len(texts) > mostShown {
		texts = append(texts[:mostShown], fmt.Sprintf("%d more", len(texts)-mostShown))
	}
	return names, report.List(texts)
}

func kindOf(l budget.Limit) string {
	if l.Floor {
		return "min"
	}
	return "max"
}

// isBudget tells budgets from the limits that stand for changes and caps.
func isBudget(l budget.Limit) bool { return !l.Counts && l.Weights[0] > 0 }

func ones(count int) []float64 { return slices.Repeat([]float64{1}, count) }

// addLimits turns a scenario's budgets, changes and caps into limits. past holds the contacts of the last periods before the start.
func (r *rules) addLimits(s *Scenario, past budget.Grid) error {
	pastPeriods := len(past)
	for i, b := range s.Budgets {
		scope := r.scope(cmp.Or(b.Name, fmt.Sprint("budget ", i+1)), b.Channels, b.Segments)
		usual := 0.0
		if b.isRelative() {
			if scope.Weights = ones(pastPeriods); pastPeriods == 0 {
				return s.errorAt(at("budgets", i), "the log is shorter than a period, so it has no past spend to take a share of; give an amount")
			}
			usual = r.Terms.Value(&scope, past) / float64(pastPeriods)
		}
		if !r.addBudget(b, scope, usual) {
			return s.errorAt(at("budgets", i), "no period starts within this budget's dates; they start from %s to %s", r.Start, r.startOf(r.periods()-1))
		}
	}
	for i, change := range s.Changes {
		r.addChange(*change.Max, r.scope(cmp.Or(change.Name, fmt.Sprint("change ", i+1)), change.Channels, change.Segments))
	}
	long := slices.DeleteFunc(slices.Clone(r.Terms.Limits), func(l budget.Limit) bool { return len(l.Weights) <= 2 })
	if len(long) > MaxLongBudgets {
		return s.errorAt("budgets", "%d minimums and maximums span more than two periods, and the limit is %d", len(long), MaxLongBudgets)
	}
	return r.checkFloors()
}

func (b Budget) isRelative() bool {
	return b.Min != nil && b.Min.Relative || b.Max != nil && b.Max.Relative
}

func (r *rules) scope(name string, channels, segments []string) budget.Limit {
	return budget.Limit{Name: name, Channels: setOf(channels, r.Channels), Segments: setOf(segments, r.Segments.Names)}
}

// addBudget reports whether the budget has any period. usual is the past spend of one period.
func (r *rules) addBudget(b Budget, scope budget.Limit, usual float64) bool {
	var periods []int
	for period := range r.periods() {
		if r.startOf(period).within(b.From, b.To) {
			periods = append(periods, period)
		}
	}
	for stretch := range slices.Chunk(periods, cmp.Or(int(b.Per)/r.Days, r.periods())) {
		l := scope
		if l.First, l.Weights = stretch[0], ones(len(stretch)); b.Per > 0 {
			l.Name += fmt.Sprint(" from ", r.startOf(l.First))
		}
		for end, amount := range []*Amount{b.Min, b.Max} {
			if amount == nil {
				continue
			}
			if l.Floor, l.Bound = end == 0, amount.Value; amount.Relative {
				l.Bound *= usual * float64(len(stretch))
			}
			r.Terms.Limits = append(r.Terms.Limits, l)
		}
	}
	return periods != nil
}

func (r *rules) addChange(most Amount, scope budget.Limit) {
	amount, share := most.Value, 0.0
	if most.Relative {
		amount, share = 0, most.Value
	}
	for scope.First = range r.periods() - 1 {
		rise, fall := scope, scope
		rise.Weights, rise.Bound = []float64{-(1 + share), 1}, amount
		fall.Weights, fall.Bound, fall.Floor = []float64{-(1 - share), 1}, -amount, true
		if r.Terms.Limits = append(r.Terms.Limits, rise); share < 1 {
			r.Terms.Limits = append(r.Terms.Limits, fall)
		}
	}
}

// addCapTotals tells the program what the caps imply for all customers together. The caps
// themselves are kept customer by customer, when contacts are chosen.
func (r *rules) addCapTotals(people int) {
	for i, c := range r.Caps {
		length := cmp.Or((c.Days+r.Days-1)/r.Days, r.periods())
		for first := 0; first < r.periods() && c.Most < length; first += length {
			r.Terms.Limits = append(r.Terms.Limits, budget.Limit{
				Name: fmt.Sprint("cap ", i+1), Bound: float64(c.Most * people), Counts: true,
				First: first, Weights: ones(min(length, r.periods()-first)), Segments: budget.All(r.Terms.Segments), Channels: c.Channels,
			})
		}
	}
}

// checkFloors refuses a minimum that only channels without a known effect could meet.
func (r *rules) checkFloors() error {
	for _, l := range r.Terms.Limits {
		if l.Floor && l.Bound > 0 && l.Channels&^r.Unproven == 0 {
			return newConflictError(&budget.Conflict{Floors: []budget.Limit{l}, Shortfall: l.Bound}, fmt.Sprintf(
				"because the effect of %s is not estimable from this log; remove the minimum, or first send the channel to a random part of the customers",
				report.List(r.channelsIn(l.Channels))))
		}
	}
	return nil
}

func (r *rules) channelsIn(set budget.Set) (names []string) {
	for channel, name := range r.Channels {
		if set.Has(channel) {
			names = append(names, name)
		}
	}
	return names
}
