package sequences

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/habitcast/habitcast/internal/progress"
	"github.com/habitcast/habitcast/sequences/internal/chains"
)

// EvaluateOptions are the settings of [Evaluate]. By default it cross-validates by user.
type EvaluateOptions struct {
	// Folds is the number of groups of users. The default is 5.
	Folds int
	// OneFold holds out only the first group.
	OneFold bool
	// ByTime holds out the last of Folds parts of every sequence.
	ByTime bool
	// Split holds out the events from that time on.
	Split time.Time
	// Test is held-out users. All the data is then for training.
	Test *Data

	// Models is those to compare. The default is all.
	Models []Kind
	// Components is the sizes at which each mixture is fitted. The default is [DefaultSizes].
	// The blend chooses its own.
	Components []int
	// Top is the k of top-k accuracy. The default is 3.
	Top int
	// AllUsers turns off the sampling of data with more than 400,000 transitions.
	AllUsers bool
}

// DefaultSizes returns the numbers of components that [Evaluate] tries unless told otherwise.
func DefaultSizes() []int { return []int{2, 3, 5, 10, 20} }

// Check reports settings that [Evaluate] would refuse.
func (o EvaluateOptions) Check() error {
	const mostFolds = 100
	switch {
	case o.Folds < 0 || o.Folds == 1 || o.Folds > mostFolds:
		return fmt.Errorf("the number of folds is %d; give one from 2 to %d", o.Folds, mostFolds)
	case o.Top < 0:
		return fmt.Errorf("cannot count the top %d events; give a positive number", o.Top)
	case o.Test != nil && (o.ByTime || !o.Split.IsZero()):
		return errors.New("a test set and a split by time are two ways to hold out; give one")
	case slices.Contains(o.Components, 0):
		return errors.New("a mixture cannot have 0 components")
	}
	for _, candidate := range o.candidates() {
		if err := candidate.Check(); err != nil {
			return err
		}
	}
	return nil
}

func (o EvaluateOptions) candidates() (list []Options) {
	if len(o.Models) == 0 {
		o.Models = []Kind{Global, Individual, Mixture, SimplicialMAP, Simplicial, Blend}
	}
	if len(o.Components) == 0 {
		o.Components = DefaultSizes()
	}
	for _, kind := range o.Models {
		if _, isMixture := methods[kind]; !isMixture {
			list = append(list, Options{Model: kind})
			continue
		}
		for _, components := range slices.Compact(slices.Sorted(slices.Values(o.Components))) {
			list = append(list, Options{Model: kind, Components: components})
		}
	}
	return list
}

// trial is data to fit, and data to score.
type trial struct{ train, test chains.Source }

// Evaluate compares models on held-out transitions, each predicted from the user's events before it.
// Whatever a fit chooses, it chooses inside its own training data.
func Evaluate(ctx context.Context, data *Data, options EvaluateOptions) (*Evaluation, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	e, alphabet := &Evaluation{Top: cmp.Or(options.Top, 3)}, chains.Alphabet{Size: len(data.symbols) + 1}
	trials, err := e.plan(ctx, data, alphabet, options)
	if err != nil {
		return nil, err
	}
	candidates := options.candidates()
	sums := make([]tally, len(candidates))
	task := progress.Start(ctx, "comparing models", len(trials)*len(candidates))
	ctx = progress.With(ctx, nil)
	for _, t := range trials {
		f, err := newFitter(ctx, t.train, alphabet)
		if err != nil {
			return nil, err
		}
		if f.all.Transitions == 0 {
			return nil, fmt.Errorf("%w: no transition is left to fit; hold out less", ErrTooLittle)
		}
		for i, candidate := range candidates {
			score, err := f.fitAndMeasure(ctx, candidate, t.test, e.Top)
			if err != nil {
				return nil, err
			}
			sums[i].add(score)
			task.Advance(1)
		}
	}
	if e.Users, e.Transitions = sums[0].Users, sums[0].Transitions; e.Transitions == 0 {
		return nil, fmt.Errorf("%w: no transition is held out; hold out more", ErrTooLittle)
	}
	for i, candidate := range candidates {
		e.Results = append(e.Results, sums[i].result(candidate))
	}
	return e, nil
}

// ErrTooLittle is the reason that [Evaluate] gives if one side of a split has no transition.
var ErrTooLittle = errors.New("there is too little data to compare models")

func (f *fitter) fitAndMeasure(ctx context.Context, options Options, test chains.Source, top int) (tally, error) {
	p, err := f.fit(ctx, options)
	if err != nil {
		return tally{}, err
	}
	return measure(ctx, p, test, top)
}

// plan returns the trials, and describes them in e.
func (e *Evaluation) plan(ctx context.Context, data *Data, alphabet chains.Alphabet, options EvaluateOptions) ([]trial, error) {
	source := data.numbered(data.symbols)
	if options.Test != nil {
		e.HeldOut = "a separate test set"
		return []trial{{source, options.Test.numbered(data.symbols)}}, nil
	}
	census, err := chains.TakeCensus(ctx, source, alphabet)
	if err != nil {
		return nil, err
	}
	if census.Transitions > sampleTransitions && !options.AllUsers {
		if source, err = chains.Sample(ctx, source, census.Totals, sampleTransitions); err != nil {
			return nil, err
		}
		e.Notes = append(e.Notes, fmt.Sprintf("models were compared on a sample of the users, with about %s of the %s transitions",
			humanize.Comma(sampleTransitions), humanize.Comma(int64(census.Transitions))))
	}
	split, count := chains.Split{Folds: cmp.Or(options.Folds, validationFolds), Salt: 1}, 1
	switch {
	case !options.Split.IsZero():
		if data.latest == nil {
			return nil, errors.New("the data has no times to split at; hold out the end of each sequence instead")
		}
		split.From, e.HeldOut = new(options.Split.UnixMicro()), "the events from "+options.Split.Format(time.RFC3339)+" on"
	case options.ByTime || census.Movers < split.Folds:
		split.Late, e.HeldOut = true, fmt.Sprintf("the last 1/%d of each sequence", split.Folds)
		if !options.ByTime {
			e.Notes = append(e.Notes, "there are fewer users than folds, so the ends of their sequences were held out")
		}
	case options.OneFold:
		e.HeldOut = fmt.Sprintf("1/%d of the users", split.Folds)
	default:
		count, e.HeldOut = split.Folds, fmt.Sprintf("each of %d folds of users in turn", split.Folds)
	}
	trials := make([]trial, count)
	for split.Fold = range trials {
		trials[split.Fold] = trial{split.Train(source), split.Test(source)}
	}
	return trials, nil
}
