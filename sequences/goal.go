package sequences

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/habitcast/habitcast/sequences/internal/chains"
	"github.com/habitcast/habitcast/table"
)

// The limits of a [Goal].
const (
	MaxWithin = 1000
	MaxPaths  = 100_000
)

// Goal is something that a user may do within their next steps.
type Goal struct {
	// Events is what counts as reaching the goal: any one of them.
	Events []string
	// End makes the end of the visit the goal, in place of Events. Ending takes a step.
	End bool
	// Within is the number of steps. The default is 1.
	Within int
	// SameVisit counts it as a miss if the visit ends first. By default the user is taken to go on.
	SameVisit bool
	// Paths is the number of futures that are followed for each user where there are too many to
	// follow all. The default is 200, which gives a standard error of about 0.01 or less.
	Paths int
}

// Check reports a goal that no model could answer.
func (g Goal) Check() error {
	switch {
	case g.End == (len(g.Events) > 0):
		return errors.New("a goal is either some events or the end of the visit; give one of the two")
	case g.Within < 0 || g.Within > MaxWithin:
		return fmt.Errorf("the goal is to be reached within %d steps; give a number from 1 to %d", g.Within, MaxWithin)
	case g.Paths < 0 || g.Paths > MaxPaths:
		return fmt.Errorf("the number of paths is %d; give one from 1 to %d", g.Paths, MaxPaths)
	}
	return nil
}

// Chances is each user's chance of reaching a goal.
type Chances struct {
	Probabilities []float64
	Notes         []string

	data *Data
}

// Table returns the columns user and probability.
func (c *Chances) Table() *table.Table {
	return table.New(c.data.allUsers(), table.Numbers("probability", c.Probabilities))
}

// Reach returns each user's chance of reaching the goal after their history. What they have already
// done does not count. Equal histories get equal answers.
func (m *Model) Reach(ctx context.Context, data *Data, goal Goal) (*Chances, error) {
	q, err := newQuest(m.predictor, m.about.Symbols, goal)
	if err != nil {
		return nil, err
	}
	chances := &Chances{make([]float64, data.Len()), m.notesOn(data), data}
	return chances, m.eachShard(ctx, "following futures", data, func(s chains.Shard) error {
		var t tracker
		e := explorer{quest: q}
		answers := chances.Probabilities[s.First:]
		for i, twin := range s.Twins() {
			if err := ctx.Err(); err != nil {
				return err
			}
			if answers[i] = answers[twin]; twin == i {
				t.follow(m.predictor, s.At(i), nil)
				answers[i] = e.explore(&t)
			}
		}
		return nil
	})
}

// Reach returns the user's chance of reaching the goal from here.
func (s *State) Reach(goal Goal) (float64, error) {
	q, err := newQuest(s.tracker.model, s.symbols, goal)
	if err != nil {
		return 0, err
	}
	return (&explorer{quest: q}).explore(&s.tracker), nil
}

// quest is a goal in the terms of one model.
type quest struct {
	Goal
	targets []chains.Symbol
	// worth, if set, is the exact chance of the goal once each symbol has come next.
	worth []float64
}

func newQuest(p *predictor, symbols []string, goal Goal) (*quest, error) {
	if err := goal.Check(); err != nil {
		return nil, err
	}
	goal.Within, goal.Paths = cmp.Or(goal.Within, 1), cmp.Or(goal.Paths, 200)
	q := &quest{Goal: goal}
	for _, event := range goal.Events {
		target := numberOf(canonical(event), symbols)
		if int(target) == len(symbols) {
			near, _ := slices.BinarySearch(symbols, event)
			return nil, fmt.Errorf("the model knows no event %q; those nearest in the alphabet are %q", event, symbols[max(near-3, 0):min(near+3, len(symbols))])
		}
		q.targets = append(q.targets, target)
	}
	if p.Kind == Global && !goal.End && !goal.SameVisit {
		q.worth = p.Global.Hitting(q.targets, goal.Within-1)
	}
	return q, nil
}
