package lp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/habitcast/habitcast/internal/vec"
)

// Why a program has no solution.
var (
	ErrInfeasible = errors.New("the linear program is infeasible")
	ErrUnbounded  = errors.New("the linear program is unbounded")
	ErrStalled    = errors.New("the linear program's solver stalled")
)

// Solution is an optimum. Where there are many, it lies in their midst.
type Solution struct {
	Objective float64
	// Values has the value of each column.
	Values []float64
	// Prices has what each row's bound would add to the objective if it were higher by one.
	Prices     []float64
	Iterations int
	// Error is the largest of the relative duality gap and the relative residuals.
	Error float64
}

const (
	wanted = 1e-10
	// When rounding stops progress for patience iterations, an error of up to acceptable will do.
	acceptable     = 1e-6
	patience       = 4
	mostIterations = 200
	// certain is how small the residual of a ray must be, beside its objective, to be a proof.
	certain = 1e-9
)

// Solve runs Mehrotra's predictor and corrector on the homogeneous self-dual form of the program
// (Andersen and Andersen 2000), which ends in either an optimum or a proof that there is none.
func (p *Program) Solve(ctx context.Context) (Solution, error) {
	if err := p.check(); err != nil {
		return Solution{}, err
	}
	s := newSolver(standardise(p))
	best := Solution{Error: math.Inf(1)}
	for iteration := range mostIterations {
		s.measure()
		if distance := s.distance(); distance < best.Error {
			best = s.restore(&s.at)
			best.Error, best.Iterations = distance, iteration
		}
		if best.Error <= wanted || best.Error <= acceptable && iteration >= best.Iterations+patience || !isFinite(s.centrality) {
			break
		}
		if err := s.disproof(); err != nil {
			return Solution{}, err
		}
		if err := s.step(ctx); err != nil {
			return Solution{}, err
		}
	}
	if best.Error > acceptable {
		return Solution{}, fmt.Errorf("%w at an error of %.1e", ErrStalled, best.Error)
	}
	return best, nil
}

// point is a place or a direction: values x, multipliers y, reduced costs z, and the scale τ with its
// complement κ. At an optimum κ = 0 and x/τ solves the program; if there is none, τ = 0.
type point struct {
	x, y, z    []float64
	tau, kappa float64
}

func newPoint(rows, columns int) point {
	ones := slices.Repeat([]float64{1}, columns)
	return point{ones, make([]float64, rows), slices.Clone(ones), 1, 1}
}

type solver struct {
	*standard
	normal *normal
	at     point
	// The residuals: bτ − Ax, cτ − Aᵀy − z, and κ + c·x − b·y.
	primal, dual []float64
	gap          float64
	centrality   float64 // the mean of the products x z and τ κ

	weights         []float64 // x/z
	move, perTau    point     // the direction, and how it changes with that of τ
	tauStiffness    float64
	targets         []float64 // of the change in the products x z
	byRow, byColumn [2][]float64
}

func newSolver(p *standard) *solver {
	rows, columns := p.Size()
	perRow, perColumn := func() []float64 { return make([]float64, rows) }, func() []float64 { return make([]float64, columns) }
	return &solver{
		standard: p, normal: newNormal(&p.Program),
		at: newPoint(rows, columns), move: newPoint(rows, columns), perTau: newPoint(rows, columns),
		primal: perRow(), dual: perColumn(), weights: perColumn(), targets: perColumn(),
		byRow: [2][]float64{perRow(), perRow()}, byColumn: [2][]float64{perColumn(), perColumn()},
	}
}

func (s *solver) measure() {
	at := &s.at
	s.multiply(s.primal, at.x)
	for i, bound := range s.bounds {
		s.primal[i] = bound*at.tau - s.primal[i]
	}
	s.multiplyTransposed(s.dual, at.y)
	for j, cost := range s.cost {
		s.dual[j] = cost*at.tau - s.dual[j] - at.z[j]
	}
	s.gap = at.kappa + vec.Dot(s.cost, at.x) - vec.Dot(s.bounds, at.y)
	s.centrality = (vec.Dot(at.x, at.z) + at.tau*at.kappa) / float64(len(at.x)+1)
}

// distance says how far the point is from an optimum.
func (s *solver) distance() float64 {
	at := &s.at
	primal, dual := vec.Dot(s.cost, at.x), vec.Dot(s.bounds, at.y)
	size := at.tau + math.Abs(primal)
	return max(
		math.Abs(primal-dual)/size, vec.Dot(at.x, at.z)/at.tau/size,
		largest(s.primal)/(at.tau*(1+largest(s.bounds))), largest(s.dual)/(at.tau*(1+largest(s.cost))+largest(at.y)),
	)
}

// disproof looks for a ray: multipliers with Aᵀy ≤ 0 < b·y, or values with Ax = 0 and c·x < 0.
func (s *solver) disproof() error {
	at := &s.at
	switch {
	case at.tau > certain*at.kappa:
		return nil
	case certain*vec.Dot(s.bounds, at.y) > largest(s.dual)+at.tau*largest(s.cost):
		return ErrInfeasible
	case -certain*vec.Dot(s.cost, at.x) > largest(s.primal)+at.tau*largest(s.bounds):
		return ErrUnbounded
	}
	return nil
}

func largest(values []float64) float64 {
	low, high := vec.Bounds(values)
	return max(-low, high, 0)
}
