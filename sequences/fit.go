package sequences

import (
	"context"
	"errors"
	"fmt"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/sequences/internal/blend"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// Fit fits a model. It uses no random numbers, and gives the same model at any number of threads.
func Fit(ctx context.Context, data *Data, options Options) (*Model, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if len(data.symbols) == 0 {
		return nil, errors.New("there are no events to fit; give each user a sequence of them")
	}
	f, err := newFitter(ctx, data.numbered(data.symbols), chains.Alphabet{Size: len(data.symbols) + 1, Memoryless: options.Memoryless})
	if err != nil {
		return nil, err
	}
	p, err := f.fit(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Model{about{data.symbols, f.all.Totals, data.gap, f.search, f.notes(p, options)}, p}, nil
}

// fitter fits models to one data set.
type fitter struct {
	source chains.Source
	all    *chains.Training
	// validation is made when it is first needed.
	validation *validation
	search     []Candidate
}

func newFitter(ctx context.Context, source chains.Source, alphabet chains.Alphabet) (*fitter, error) {
	all, err := chains.Prepare(ctx, source, alphabet)
	return &fitter{source: source, all: all}, err
}

func (f *fitter) fit(ctx context.Context, options Options) (*predictor, error) {
	if options.Model == Blend {
		return f.fitBlend(ctx, options)
	}
	chosen, err := f.choose(ctx, options.Model, options)
	if err != nil {
		return nil, err
	}
	if chosen, err = chosen.fitTo(ctx, f.all); err != nil {
		return nil, err
	}
	return chosen.predictor(), nil
}

// heldOutTransitions is about the most that the gate is fitted to.
const heldOutTransitions = 250_000

func (f *fitter) fitBlend(ctx context.Context, options Options) (*predictor, error) {
	var mixtures [2]setting
	for i, kind := range []Kind{Mixture, Simplicial} {
		var err error
		if mixtures[i], err = f.choose(ctx, kind, options); err != nil {
			return nil, err
		}
	}
	// The experts are tried on users whom they were not fitted to, fold by fold.
	var trials []blend.Trial
	split := splitFor(f.all.Totals, max(validationFolds, f.all.Transitions/heldOutTransitions))
	for ; split.Fold < split.Folds && len(trials) < heldOutTransitions/2; split.Fold++ {
		var err error
		if trials, err = f.tryExperts(ctx, trials, split, &mixtures); err != nil {
			return nil, err
		}
		if split.Late {
			break
		}
	}
	gate, err := blend.FitGate(ctx, trials)
	if err != nil {
		return nil, err
	}
	parts, err := fitExperts(ctx, f.source, f.all, &mixtures)
	return blended(&blend.Model{Parts: parts, Gate: gate}), err
}

// tryExperts appends the trials of one fold. It leaves the mixtures fitted to the other folds, from
// where a fit to all the data has little left to do.
func (f *fitter) tryExperts(ctx context.Context, trials []blend.Trial, split chains.Split, mixtures *[2]setting) ([]blend.Trial, error) {
	training, err := chains.Prepare(ctx, split.Train(f.source), f.all.Global.Alphabet)
	if err != nil {
		return nil, err
	}
	// The estimates at hand have seen some of these users. That is harmless only if they are of a
	// sample, and the passes over far more users wash it out.
	if split.Fold > 0 || f.all.Transitions <= sampleTransitions {
		mixtures[0].estimate, mixtures[1].estimate = nil, nil
	}
	parts, err := fitExperts(ctx, split.Train(f.source), training, mixtures)
	if err != nil {
		return nil, err
	}
	progress.Start(ctx, "trying the experts on held-out users", 0)
	heldOut, err := chains.Gather(ctx, split.Test(f.source))
	if err != nil {
		return nil, err
	}
	return parts.Try(ctx, trials, heldOut)
}

func fitExperts(ctx context.Context, source chains.Source, training *chains.Training, mixtures *[2]setting) (parts blend.Parts, err error) {
	for i := range mixtures {
		if mixtures[i], err = mixtures[i].fitTo(ctx, training); err != nil {
			return parts, err
		}
	}
	parts = blend.Parts{Global: training.Global, Mixture: mixtures[0].predictor().Bases, Simplicial: mixtures[1].predictor().Bases}
	parts.Contexts, err = blend.CountContexts(ctx, source, training.Global)
	return parts, err
}

func (f *fitter) notes(p *predictor, options Options) (notes []string) {
	switch {
	case f.all.Transitions == 0:
		notes = append(notes, "no user has two events in a row, so the model only knows which events occur")
	case f.validation != nil && f.validation.late:
		notes = append(notes, fmt.Sprintf("with fewer than %d users, settings were chosen on the last fifth of each sequence instead of on other users", fewestUsers))
	}
	if !p.Bases.Converged {
		notes = append(notes, fmt.Sprintf("the chains were still changing after %d passes; allow more to fit them closely", options.maxPasses()))
	}
	return notes
}
