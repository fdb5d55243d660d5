package mixture

import (
	"cmp"
	"fmt"
	"math"
)

// DefaultTolerance is the gap that Solve reaches unless told otherwise.
const DefaultTolerance = 1e-8

// Options are the settings of Solve. The zero value is the recommended setting.
type Options struct {
	// RowWeights says how much each row counts. Only their ratios matter, and rows of weight zero
	// are left out. By default all rows count alike.
	RowWeights []float64
	// Start holds weights to begin with, such as those of a similar problem. They may hold zeros
	// and need not sum to one.
	Start []float64
	// Tolerance is the gap to reach. The default is DefaultTolerance.
	Tolerance float64
	// Method is the algorithm. The default is Newton.
	Method Method
	// MaxIterations bounds Result.Iterations. The default is 500 for Newton and Sweeps, 100,000 for
	// EM and 1,000 for Pairwise.
	MaxIterations int
}

func (o Options) withDefaults() (Options, error) {
	switch {
	case o.Method < 0 || int(o.Method) >= len(methods):
		return o, fmt.Errorf("there is no method number %d: use Newton, EM, Pairwise or Sweeps", int(o.Method))
	case !(o.Tolerance >= 0):
		return o, fmt.Errorf("the tolerance is %v: give a positive number", o.Tolerance)
	case o.MaxIterations < 0:
		return o, fmt.Errorf("the limit on iterations is %d: give a positive number", o.MaxIterations)
	}
	o.Tolerance = cmp.Or(o.Tolerance, DefaultTolerance)
	o.MaxIterations = cmp.Or(o.MaxIterations, methods[o.Method].maxIterations)
	return o, nil
}

func (o Options) reasonToStop(result Result) Stop {
	switch {
	case result.Gap <= o.Tolerance:
		return Converged
	case result.Iterations == o.MaxIterations:
		return IterationLimit
	default:
		return Stalled
	}
}

// proportions checks a list of weights given by the user, and returns a copy that sums to one.
func proportions(name string, values []float64, count int) ([]float64, error) {
	if len(values) != count {
		return nil, fmt.Errorf("there are %d %ss, but the table needs %d", len(values), name, count)
	}
	largest := 0.0
	for i, v := range values {
		if !(v >= 0 && v <= math.MaxFloat64) {
			return nil, fmt.Errorf("%s %d is %v: it must be finite and not negative", name, i+1, v)
		}
		largest = max(largest, v)
	}
	if largest == 0 {
		return nil, fmt.Errorf("every %s is zero: at least one must be positive", name)
	}
	scaled := make([]float64, count)
	for i, v := range values {
		scaled[i] = v / largest // keeps the sum finite
	}
	return normalise(scaled), nil
}

// Method is an algorithm for the weights.
type Method int

const (
	// Newton takes Newton steps on a small set of columns, which it revises after each pass.
	Newton Method = iota
	// EM multiplies each weight by its gradient (Takahashi 2014, equation 3.2). It is slow.
	EM
	// Pairwise moves weight between nearest columns (Takahashi 2014, Algorithm 1). It never takes
	// a dropped column back, so it mostly stalls short of the optimum. It stores the whole table.
	Pairwise
	// Sweeps moves one weight at a time, and finishes as Newton does. It is the fastest where each column
	// touches only a neighbourhood of rows, as the links of a road network do. It stores all cells but zeros.
	Sweeps
)

var methods = [...]struct {
	name          string
	maxIterations int
	prepare       func(t *table, tolerance float64) update
}{
	Newton:   {"newton", 500, newtonUpdate},
	EM:       {"em", 100_000, emUpdate},
	Pairwise: {"pairwise", 1000, pairwiseUpdate},
	Sweeps:   {"sweeps", 500, sweepsUpdate},
}

// String returns newton, em, pairwise or sweeps.
func (m Method) String() string { return methods[m].name }

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText sets the method from its name.
func (m *Method) UnmarshalText(name []byte) error {
	for i, method := range methods {
		if method.name == string(name) {
			*m = Method(i)
			return nil
		}
	}
	return fmt.Errorf("there is no method %q: use newton, em, pairwise or sweeps", name)
}

// Stop says why Solve stopped.
type Stop int

const (
	// Converged means that the gap is within the tolerance.
	Converged Stop = iota
	// IterationLimit means that Options.MaxIterations ran out first.
	IterationLimit
	// Stalled means that the method made no more progress, as when the tolerance is below the
	// rounding error.
	Stalled
)

// String returns converged, iteration limit or stalled.
func (s Stop) String() string { return [...]string{"converged", "iteration limit", "stalled"}[s] }
