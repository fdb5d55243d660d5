package sequences

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// SimulateOptions are the settings of [Model.Simulate].
type SimulateOptions struct {
	// Users is the number of new users. The default is 100.
	Users int
	// Length is the number of events of each. By default each makes one visit, which ends as the
	// training visits did.
	Length int
	Seed   uint64
}

// The limits of a simulation.
const (
	MaxSimulatedUsers  = 10_000_000
	MaxSimulatedLength = 1_000_000
)

// Check reports settings that no model could simulate.
func (o SimulateOptions) Check() error {
	switch {
	case o.Users < 0 || o.Users > MaxSimulatedUsers:
		return fmt.Errorf("the number of users is %d; give one from 1 to %d", o.Users, MaxSimulatedUsers)
	case o.Length < 0 || o.Length > MaxSimulatedLength:
		return fmt.Errorf("the length is %d; give one from 1 to %d", o.Length, MaxSimulatedLength)
	}
	return nil
}

// Simulate draws new users, each event from the model's prediction after those before it.
func (m *Model) Simulate(ctx context.Context, options SimulateOptions) (*Data, error) {
	const usersPerShard = 64
	if err := options.Check(); err != nil {
		return nil, err
	}
	users, seen := cmp.Or(options.Users, 100), m.about.Seen
	if events := users * cmp.Or(options.Length, seen.Events/max(seen.Users, 1)); events > maxRows {
		return nil, fmt.Errorf("about %d events are more than the limit of %d; ask for fewer users or a shorter length", events, maxRows)
	}
	b, task := newBuilder(ctx), progress.Start(ctx, "simulating", users)
	b.data.names = m.about.Symbols
	pass := shard.Func[shard.Range, [][]chains.Symbol](func(ctx context.Context, part shard.Range) (drawn [][]chains.Symbol, _ error) {
		var t tracker
		chances := make([]float64, len(m.about.Symbols))
		for user := part.From; user < part.To && ctx.Err() == nil; user++ {
			t.reset(m.predictor)
			drawn = append(drawn, t.wander(chances, options.Length, rand.New(rand.NewPCG(options.Seed, uint64(user)))))
		}
		return drawn, ctx.Err()
	})
	var failure error
	err := shard.Fold(ctx, shard.Ranges(users, usersPerShard), pass, func(drawn [][]chains.Symbol) {
		for _, events := range drawn {
			failure = cmp.Or(failure, b.add(chains.Sequence{Events: events}))
		}
		task.Advance(len(drawn))
	})
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	return b.finish()
}

// wander draws so many events or, with a length of 0, a whole visit.
func (t *tracker) wander(chances []float64, length int, random *rand.Rand) (events []chains.Symbol) {
	for len(events) < cmp.Or(length, MaxSimulatedLength) && (length > 0 || random.Float64() >= t.model.Global.Ending(t.last, t.visit)) {
		t.predictKnown(chances)
		symbol := 0
		for left := random.Float64() - chances[0]; left >= 0 && symbol < len(chances)-1; left -= chances[symbol] {
			symbol++
		}
		t.observe(chains.Symbol(symbol))
		events = append(events, chains.Symbol(symbol))
	}
	return events
}
