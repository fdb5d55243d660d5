package mixture

import (
	"context"
	"slices"
)

func emUpdate(*table, float64) update {
	first := true
	return func(_ context.Context, current point) ([]float64, error) {
		if first && slices.Contains(current.weights, 0) { // a product never leaves zero
			first = false
			return current.blended(0.01), nil
		}
		first = false
		return current.emStep(), nil
	}
}

// emStep returns each weight times its gradient, which never lowers the likelihood.
func (p point) emStep() []float64 {
	const least = 1e-150 // fading weights would become subnormal, which is slow, and then stick at zero
	weights := make([]float64, len(p.weights))
	for i, weight := range p.weights {
		if weight > 0 && p.gradient[i] > 0 {
			weights[i] = max(weight*p.gradient[i], least)
		}
	}
	return normalise(weights)
}
