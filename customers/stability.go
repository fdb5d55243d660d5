package customers

import (
	"errors"
	"fmt"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"
)

// ErrRunaway is the reason for refusing to simulate a model in which responses can breed responses without limit.
var ErrRunaway = errors.New("the model would run away in simulation")

// checkStability refuses an unbounded mapping under which a burst of responses can cause a larger one.
// After a burst of n, a rate is near n to the power of the summed weights of the windows that still
// hold it. If those powers, as a matrix between responses, have a spectral radius of 1 or more, bursts
// can grow for ever, and the expected count is infinite.
func (p *parameters) checkStability() error {
	if p.Space.Mapping != Logarithmic {
		return nil
	}
	count, columns := len(p.Responses), p.Space.columns()
	powers := mat.NewDense(count, count, nil)
	for response, model := range p.Responses {
		for oldest := range p.Space.Windows {
			sums := make([]float64, count)
			for i, c := range columns {
				if p.Space.isOwn(c) && c.window >= oldest {
					sums[c.kind] += model.Weights[i]
				}
			}
			for cause, sum := range sums {
				powers.Set(response, cause, max(powers.At(response, cause), sum))
			}
		}
	}
	var eigen mat.Eigen
	if !eigen.Factorize(powers, mat.EigenNone) {
		return ErrRunaway
	}
	radius := 0.0
	for _, value := range eigen.Values(nil) {
		radius = max(radius, cmplx.Abs(value))
	}
	if radius < 1 {
		return nil
	}
	return fmt.Errorf("%w: under the unbounded %s mapping, a burst of n responses raises their own rate by n to the power %.1f, "+
		"and a power of 1 or more has no limit; fit again with the default mapping", ErrRunaway, Logarithmic, radius)
}
