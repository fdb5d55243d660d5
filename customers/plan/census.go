package plan

import (
	"context"
	"strings"

	"github.com/habitcast/habitcast/customers"
	"github.com/habitcast/habitcast/internal/budget"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/internal/vec"
	"github.com/habitcast/habitcast/internal/wire"
)

func init() {
	shard.Register(measurePass{})
	shard.Register(censusPass{})
	shard.Register(playPass{})
	wire.Register(new(pricing))
	wire.Register(new(targeting))
}

// census describes all the customers at the start of a period, in memory that does not grow with their number.
type census struct {
	// groups and bySegment hold those who may be contacted.
	groups    []budget.Group
	bySegment []int
	control   int
	sent      budget.Grid
}

func (c *census) reachable() (people int) {
	for _, count := range c.bySegment {
		people += count
	}
	return people
}

// censusPass has a policy observe everybody, and counts the contacts of some periods from a day on.
type censusPass struct {
	rules             *rules
	policy            policy
	period            int
	firstDay, tallied int
}

// listing is one panel's part of a census.
type listing struct {
	people  []person
	users   []string
	control int
	sent    budget.Grid
}

// Run implements shard.Pass.
func (p censusPass) Run(ctx context.Context, panel *customers.Panel) (listing, error) {
	a := p.rules.audience(panel, moment{period: p.period}, 1)
	part := listing{people: a.people, sent: p.rules.Terms.NewGrid()[:p.tallied]}
	p.rules.tally(part.sent, panel, p.firstDay, 1)
	for _, person := range a.people {
		part.users = append(part.users, strings.Clone(panel.User(person.customer)))
	}
	for customer := range panel.Len() {
		if p.rules.isControl(panel.User(customer)) {
			part.control++
		}
	}
	return part, p.policy.observe(ctx, p.rules, a)
}

// takeCensus also shows each listing to visit, unless that is nil.
func takeCensus(ctx context.Context, everyone *customers.Population, pass censusPass, visit func(listing)) (census, error) {
	// People are merged whenever so many wait, into groups that are still far finer than a decision's.
	const mostGroups, mergedGroups = 1 << 16, 1 << 10
	c := census{bySegment: make([]int, pass.rules.Terms.Segments), sent: pass.rules.Terms.NewGrid()}
	task := progress.Start(ctx, "pricing contacts", everyone.Panels.Len())
	err := shard.Fold(ctx, everyone.Panels, pass, func(part listing) {
		if c.groups = append(c.groups, groupsOf(part.people, 1)...); len(c.groups) > mostGroups {
			c.groups = mergeGroups(c.groups, mergedGroups)
		}
		for _, p := range part.people {
			c.bySegment[p.segment]++
		}
		for period := range part.sent {
			for segment, counts := range part.sent[period] {
				vec.Axpy(c.sent[period][segment], 1, counts)
			}
		}
		if c.control += part.control; visit != nil {
			visit(part)
		}
		task.Advance(1)
	})
	return c, err
}
