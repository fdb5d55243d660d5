package lasso

import "math"

// penalty is strength × Σ factor_j |w_j|.
type penalty struct {
	strength float64
	factors  []float64
}

func (p penalty) of(j int) float64 { return p.strength * p.factors[j] }

func (p penalty) value(weights []float64) (total float64) {
	for j, weight := range weights {
		if weight != 0 {
			total += p.of(j) * math.Abs(weight)
		}
	}
	return total
}

// violation measures the optimality conditions, as a share of the strength: the gradient must cancel
// the penalty where a weight is not zero, and must not exceed it elsewhere.
func (p penalty) violation(weights, gradient []float64) float64 {
	worst := 0.0
	for j, g := range gradient {
		if weights[j] == 0 {
			worst = max(worst, math.Abs(g)-p.of(j))
		} else {
			worst = max(worst, math.Abs(g+math.Copysign(p.of(j), weights[j])))
		}
	}
	return worst / p.strength
}
