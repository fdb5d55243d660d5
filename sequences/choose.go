package sequences

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/habitcast/habitcast/internal/holdout"
	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Candidate is a setting that was tried on held-out users, with the best smoothing for it.
type Candidate struct {
	Model      Kind    `json:"model"`
	Components int     `json:"components"`
	Smoothing  float64 `json:"smoothing"`
	Perplexity float64 `json:"perplexity"`
}

// setting is one of the slides' models, and its latest estimate if there is one.
type setting struct {
	kind                  Kind
	components, maxPasses int
	smoothing             float64
	estimate              *chains.Estimate
}

// fitTo returns the setting with an estimate for the given data, which starts from the one it has.
func (s setting) fitTo(ctx context.Context, t *chains.Training) (_ setting, err error) {
	if s.estimate == nil {
		s.estimate, err = t.Fit(ctx, methods[s.kind], s.components, s.maxPasses)
	} else {
		s.estimate, err = t.Refit(ctx, s.estimate, s.maxPasses)
	}
	return s, err
}

func (s setting) predictor() *predictor {
	return &predictor{Kind: s.kind, Global: s.estimate.Global, Bases: s.estimate.Smooth(s.smoothing), Smoothing: s.smoothing}
}

const (
	validationFolds = 5
	// With fewer users, the ends of their sequences are held out instead.
	fewestUsers = 10
	// Settings are chosen on a sample of users with about this many transitions.
	sampleTransitions = 400_000
	// mostCells bounds components × distinct transitions in the search, and so its memory.
	mostCells = 3 << 20
)

var componentLadder = []int{1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32}

func splitFor(data chains.Totals, folds int) chains.Split {
	return chains.Split{Folds: folds, Late: data.Movers < max(fewestUsers, folds)}
}

// validation is a sample of the data in two parts.
type validation struct {
	training *chains.Training
	heldOut  chains.Source
	late     bool
}

func (f *fitter) validate(ctx context.Context) (*validation, error) {
	if f.validation != nil {
		return f.validation, nil
	}
	sample, err := chains.Sample(ctx, f.source, f.all.Totals, sampleTransitions)
	if err != nil {
		return nil, err
	}
	split := splitFor(f.all.Totals, validationFolds)
	v := &validation{late: split.Late}
	if v.training, err = chains.Prepare(ctx, split.Train(sample), f.all.Global.Alphabet); err != nil {
		return nil, err
	}
	v.heldOut, err = chains.Gather(ctx, split.Test(sample))
	f.validation = v
	return v, err
}

// choose returns the setting that predicts held-out users best, among those that the options allow.
func (f *fitter) choose(ctx context.Context, kind Kind, options Options) (setting, error) {
	current, ladder := setting{kind: kind, maxPasses: options.maxPasses(), smoothing: cmp.Or(options.Smoothing, 1)}, componentLadder
	if _, isMixture := methods[kind]; !isMixture || options.Components > 0 {
		ladder = []int{max(options.Components, 1)}
	}
	if current.components = ladder[0]; len(ladder) == 1 && (options.Smoothing > 0 || kind == Global) {
		return current, nil
	}
	v, err := f.validate(ctx)
	if err != nil {
		return current, err
	}
	task := progress.Start(ctx, fmt.Sprintf("choosing the %v model", kind), len(ladder))
	ctx = progress.With(ctx, nil)
	var choice holdout.Choice[setting]
	for i, components := range ladder {
		if i > 0 && (components > v.training.Movers || components*len(f.all.Global.Next) > mostCells) {
			break
		}
		current.components, current.estimate = components, nil
		if current, err = current.fitTo(ctx, v.training); err != nil {
			return current, err
		}
		score, err := v.tuneSmoothing(ctx, &current, options.Smoothing == 0 && (components > 1 || kind == Individual))
		if err != nil {
			return current, err
		}
		f.search = append(f.search, Candidate{kind, components, current.smoothing, score.perplexity()})
		// More components must gain 2 nats and 0.1% of perplexity; Choice asks for half a unit.
		if task.Advance(1); !choice.Consider(current, -score.LogLikelihood/max(4, 0.002*float64(score.Transitions))) {
			break
		}
	}
	return choice.Best, nil
}

// tuneSmoothing scores the setting. If it may, it moves the smoothing by factors while that helps.
func (v *validation) tuneSmoothing(ctx context.Context, s *setting, free bool) (best tally, err error) {
	const factor, reach = 3, 1e4
	if best, err = measure(ctx, s.predictor(), v.heldOut, 0); err != nil || !free {
		return best, err
	}
	start := s.smoothing
	for _, step := range []float64{factor, 1.0 / factor} {
		for trial := *s; math.Abs(math.Log(trial.smoothing*step)) < math.Log(reach); {
			trial.smoothing *= step
			score, err := measure(ctx, trial.predictor(), v.heldOut, 0)
			if err != nil {
				return best, err
			}
			if score.LogLikelihood <= best.LogLikelihood+0.1 {
				break
			}
			*s, best = trial, score
		}
		if s.smoothing != start {
			break
		}
	}
	return best, nil
}
