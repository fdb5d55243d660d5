package points

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/vec"
)

// outcome is a mixture on one column.
type outcome struct {
	// The Gaussian components, which may be thousands, are laid out for the vector kernels.
	weights, centres, scales, scratch []float64
	others                            []studentT
	// total is the sum of all weights, and moment that of the weighted centres.
	total, moment float64
}

type studentT struct{ weight, centre, scale, dof float64 }

func (t studentT) cdf(value float64) float64 {
	z := (value - t.centre) / t.scale
	if t.dof < 50 {
		return distuv.StudentsT{Sigma: 1, Nu: t.dof}.CDF(z)
	}
	// This is within 1e-5, and many times faster.
	return distuv.UnitNormal.CDF(math.Copysign(math.Sqrt((t.dof-0.5)*math.Log1p(z*z/t.dof)), z))
}

// newOutcome has room for so many components.
func newOutcome(room int) outcome {
	memory := vec.NewMatrix(4, room)
	return outcome{weights: memory.Row(0)[:0], centres: memory.Row(1)[:0], scales: memory.Row(2)[:0], scratch: memory.Row(3)}
}

func (o *outcome) add(t studentT) {
	if o.total, o.moment = o.total+t.weight, o.moment+t.weight*t.centre; t.dof < gaussianDof {
		o.others = append(o.others, t)
	} else {
		o.weights, o.centres, o.scales = append(o.weights, t.weight), append(o.centres, t.centre), append(o.scales, t.scale)
	}
}

func (o *outcome) mean() float64 { return o.moment / o.total }

func (o *outcome) cdf(value float64) float64 {
	z := o.scratch[:len(o.weights)]
	vec.Affine(z, o.centres, -1, value)
	vec.Div(z, z, o.scales)
	vec.NormalCDF(z, z)
	sum := vec.Dot(o.weights, z)
	for _, t := range o.others {
		sum += t.weight * t.cdf(value)
	}
	return sum / o.total
}

// width is a rough size of the mixture, which exists even where its variance does not.
func (o *outcome) width() float64 {
	sum, mean := 0.0, o.mean()
	for i, weight := range o.weights {
		sum += weight * (o.scales[i] + math.Abs(o.centres[i]-mean))
	}
	for _, t := range o.others {
		sum += t.weight * (t.scale + math.Abs(t.centre-mean))
	}
	return sum / o.total
}

// quantiles returns the function from levels to values. It brackets a value by doubling steps from
// the mean, and closes in by the Illinois method.
func (o *outcome) quantiles() func(level float64) float64 {
	const tolerance, mostSteps = 1e-6, 200
	belowMean, width := o.cdf(o.mean()), o.width()
	return func(level float64) float64 {
		near, nearExcess := o.mean(), belowMean-level
		far, farExcess, step := near, nearExcess, math.Copysign(width, -nearExcess)
		for range mostSteps {
			if math.Abs(farExcess) < tolerance*min(level, 1-level) {
				break
			}
			next := far + step
			if step *= 2; nearExcess*farExcess < 0 {
				next = far - farExcess*(far-near)/(farExcess-nearExcess)
			}
			nextExcess := o.cdf(next) - level
			if nextExcess*farExcess < 0 {
				near, nearExcess = far, farExcess
			} else {
				nearExcess /= 2
			}
			far, farExcess = next, nextExcess
		}
		return far
	}
}
