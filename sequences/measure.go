package sequences

import (
	"context"
	"math"

	"github.com/habitcast/habitcast/internal/shard"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// tally sums the scores of a model on held-out transitions.
type tally struct {
	Transitions   int
	LogLikelihood float64
	// Hits counts the events that ranked first, and TopHits those among the top ones.
	Hits, TopHits int
	// Users counts those with a transition, and LastLogLikelihood is that of their last ones.
	Users             int
	LastLogLikelihood float64
}

func (t *tally) add(part tally) {
	*t = tally{
		t.Transitions + part.Transitions, t.LogLikelihood + part.LogLikelihood, t.Hits + part.Hits, t.TopHits + part.TopHits,
		t.Users + part.Users, t.LastLogLikelihood + part.LastLogLikelihood,
	}
}

func (t tally) perplexity() float64 { return perplexity(t.LogLikelihood, t.Transitions) }

func perplexity(logLikelihood float64, count int) float64 {
	return math.Exp(-logLikelihood / float64(max(count, 1)))
}

// measure scores each held-out transition from the events before it. With top at 0 it ranks nothing,
// which is quicker.
func measure(ctx context.Context, p *predictor, heldOut chains.Source, top int) (sum tally, err error) {
	err = shard.Fold(ctx, heldOut, measurePass{p, top}, sum.add)
	return sum, err
}

func init() { shard.Register(measurePass{}) }

type measurePass struct {
	Predictor *predictor
	Top       int
}

// Run scores one shard.
func (p measurePass) Run(_ context.Context, s chains.Shard) (sum tally, _ error) {
	var t tracker
	var chances []float64
	if p.Top > 0 {
		chances = make([]float64, p.Predictor.Global.Size-1)
	}
	for _, sequence := range s.All() {
		var user tally
		t.follow(p.Predictor, sequence, func(index int) {
			next := p.Predictor.Global.Known(sequence.Events[index])
			user.Users, user.LastLogLikelihood = 1, math.Log(t.predict(chances, next))
			user.Transitions++
			user.LogLikelihood += user.LastLogLikelihood
			if int(next) >= len(chances) {
				return // an unknown event is never ranked
			}
			if ahead := rankOf(chances, int(next)); ahead < p.Top {
				user.Hits += 1 - min(ahead, 1)
				user.TopHits++
			}
		})
		sum.add(user)
	}
	return sum, nil
}

// rankOf counts the symbols that rank before one. Ties go to the lower number.
func rankOf(chances []float64, symbol int) (ahead int) {
	for other, chance := range chances {
		if chance > chances[symbol] || chance == chances[symbol] && other < symbol {
			ahead++
		}
	}
	return ahead
}
