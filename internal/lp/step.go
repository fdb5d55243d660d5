package lp

import (
	"context"

	"github.com/habitcast/habitcast/internal/vec"
)

// step takes one iteration from the point last measured.
func (s *solver) step(ctx context.Context) error {
	at, move := &s.at, &s.move
	vec.Div(s.weights, at.x, at.z)
	if err := s.normal.factorise(ctx, s.weights); err != nil {
		return err
	}
	s.followTau()

	for j := range s.targets {
		s.targets[j] = -at.x[j] * at.z[j]
	}
	s.direct(1, -at.tau*at.kappa)
	left := 1 - min(1, s.room())
	centring := left * left * min(left, 0.3)

	for j := range s.targets {
		s.targets[j] += centring*s.centrality - move.x[j]*move.z[j]
	}
	s.direct(1-centring, centring*s.centrality-at.tau*at.kappa-move.tau*move.kappa)

	const shortOfBoundary = 0.995
	length := min(1, shortOfBoundary*s.room())
	vec.Axpy(at.x, length, move.x)
	vec.Axpy(at.y, length, move.y)
	vec.Axpy(at.z, length, move.z)
	at.tau, at.kappa = at.tau+length*move.tau, at.kappa+length*move.kappa
	return nil
}

// followTau finds how x and y change with τ. It solves for the costs less Aᵀy/τ, which are tiny
// wherever the weights are huge, and so loses no digits.
func (s *solver) followTau() {
	at, costs := &s.at, s.byColumn[0]
	for j := range costs {
		costs[j] = (at.z[j] + s.dual[j]) / at.tau
	}
	s.project(&s.perTau, costs, s.bounds)
	vec.Axpy(s.perTau.y, 1/at.tau, at.y)
	vec.Div(costs, s.perTau.x, s.weights)
	s.tauStiffness = at.kappa/at.tau + vec.Dot(costs, s.perTau.x)
}

// direct sets move to the Newton direction that removes a share of the residuals, changes the
// products x z by targets, and changes τ κ by tauTarget.
func (s *solver) direct(share, tauTarget float64) {
	at, move, costs, bounds := &s.at, &s.move, s.byColumn[0], s.byRow[0]
	for j := range costs {
		costs[j] = share*s.dual[j] - s.targets[j]/at.x[j]
	}
	for i := range bounds {
		bounds[i] = share * s.primal[i]
	}
	s.project(move, costs, bounds)
	move.tau = (share*s.gap + tauTarget/at.tau + vec.Dot(s.cost, move.x) - vec.Dot(s.bounds, move.y)) / s.tauStiffness
	move.kappa = (tauTarget - at.kappa*move.tau) / at.tau
	vec.Axpy(move.x, move.tau, s.perTau.x)
	vec.Axpy(move.y, move.tau, s.perTau.y)
	for j := range move.z {
		move.z[j] = (s.targets[j] - at.z[j]*move.x[j]) / at.x[j]
	}
}

// project solves x = D (Aᵀy − costs) and A x = bounds. Near the end D spans many orders of
// magnitude, and further rounds mend what the factorisation lost.
func (s *solver) project(into *point, costs, bounds []float64) {
	const mostRounds, delicate = 4, 1e-5
	missing, change := s.byRow[1], s.byColumn[1]
	clear(into.y)
	for j, cost := range costs {
		into.x[j] = -s.weights[j] * cost
	}
	enough, previous := 1e-3*largest(s.primal), 0.0
	for round := range mostRounds {
		s.multiply(missing, into.x)
		for i, bound := range bounds {
			missing[i] = bound - missing[i]
		}
		size := largest(missing)
		if round > 0 && (size <= enough || size > previous/2) {
			return
		}
		previous = size
		s.normal.solve(missing)
		vec.Axpy(into.y, 1, missing)
		s.multiplyTransposed(change, missing)
		vec.Mul(change, change, s.weights)
		if vec.Axpy(into.x, 1, change); s.centrality > delicate {
			return
		}
	}
}

// room returns the length of the move at which the first positive quantity reaches zero.
func (s *solver) room() float64 {
	steepest, shares := min(0, s.move.tau/s.at.tau, s.move.kappa/s.at.kappa), s.byColumn[1]
	for _, pair := range [][2][]float64{{s.move.x, s.at.x}, {s.move.z, s.at.z}} {
		vec.Div(shares, pair[0], pair[1])
		low, _ := vec.Bounds(shares)
		steepest = min(steepest, low)
	}
	return 1 / max(-steepest, 0)
}
