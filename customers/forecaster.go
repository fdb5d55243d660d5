package customers

import (
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// outline is everything that the simulation of customers over a period depends on.
type outline struct {
	Space     *space
	Responses []responseModel
	During    period
	Contacts  contactPlan
	Seed      uint64
	// GroupFactors holds, by response and group, the daily factors that the groups' feedback leads to.
	// Where it is nil, customers are simulated without their groups.
	GroupFactors [][][]float64
}

// forecaster simulates the customers of one shard under an outline.
type forecaster struct {
	*sampler
	outline
	future    future
	calendars [][]*warp // by response: that of customers in no group, then that of each group
	groups    []int     // by response: the group whose weights the simulator holds
}

func newForecaster(o outline) *forecaster {
	f := &forecaster{sampler: newSampler(newSimulator(o.Space, o.Responses, o.During), o.Seed), outline: o}
	f.calendars, f.groups = make([][]*warp, len(o.Responses)), make([]int, len(o.Responses))
	for response, model := range o.Responses {
		factors := model.Calendar.factors(o.During)
		f.calendars[response] = []*warp{newWarp(factors)}
		if o.GroupFactors != nil {
			f.calendars[response] = append(f.calendars[response], withCalendar(factors, o.GroupFactors[response])...)
		}
		f.join(response, noGroup)
		f.doubts[response] = math.Sqrt(model.Shocks.variance(0, f.end/7))
	}
	return f
}

// join gives the simulator the weights and the calendar of a group.
func (f *forecaster) join(response, group int) {
	model := &f.Responses[response]
	weights := model.Weights
	if group != noGroup {
		weights = slices.Clone(weights)
		vec.Axpy(weights, 1, model.Groups.Groups[group].Deviations)
	}
	f.setWeights(response, weights, model.Intercept)
	f.groups[response], f.schedule.calendars[response] = group, f.calendars[response][group+1]
}

// turnTo makes a customer the one whose paths are drawn. It reports false for one who arrives too late.
func (f *forecaster) turnTo(h history, traits []traits) bool {
	f.future.sortOut(f.Space, h, f.During, f.Contacts)
	if f.future.starts >= f.During.To {
		return false
	}
	f.joinGroupsOf(h.User)
	f.restart(h, traits)
	return true
}

func (f *forecaster) joinGroupsOf(user string) {
	for response, calendars := range f.calendars {
		if len(calendars) > 1 {
			if group := f.Responses[response].Groups.of(user); group != f.groups[response] {
				f.join(response, group)
			}
		}
	}
}

// restart begins the current customer again, as is needed after a change to their future.
func (f *forecaster) restart(h history, traits []traits) {
	f.begin(f.future.outside, f.future.own, h.Statics, period{f.future.starts, f.During.To})
	f.prepare(h.User, traits)
}
