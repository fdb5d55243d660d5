package points

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/habitcast/habitcast/internal/vec"
)

// spread is a covariance or scatter matrix: all of it row by row, or only its diagonal.
type spread struct {
	Width  int
	Values []float64
}

func newSpread(width int, full bool) spread {
	if full {
		return spread{width, make([]float64, width*width)}
	}
	return spread{width, make([]float64, width)}
}

// isotropic returns variance times the identity.
func isotropic(width int, variance float64) spread {
	return spread{width, slices.Repeat([]float64{variance}, width)}
}

func (s spread) full() bool { return len(s.Values) > s.Width }

// step is the distance in Values from one diagonal entry to the next.
func (s spread) step() int {
	if s.full() {
		return s.Width + 1
	}
	return 1
}

func (s spread) variance(j int) float64 { return s.Values[j*s.step()] }

func (s spread) diagonal() spread {
	diagonal := newSpread(s.Width, false)
	for j := range s.Width {
		diagonal.Values[j] = s.variance(j)
	}
	return diagonal
}

func (s spread) times(factor float64) spread {
	product := spread{s.Width, make([]float64, len(s.Values))}
	vec.Axpy(product.Values, factor, s.Values)
	return product
}

// add adds a multiple of other, which may be diagonal when s is full.
func (s spread) add(factor float64, other spread) {
	if len(other.Values) == len(s.Values) {
		vec.Axpy(s.Values, factor, other.Values)
		return
	}
	for j, value := range other.Values {
		s.Values[j*s.step()] += factor * value
	}
}

// addOuter adds factor · v vᵀ.
func (s spread) addOuter(factor float64, v []float64) {
	for j, value := range v {
		if s.full() {
			vec.Axpy(s.Values[j*s.Width:(j+1)*s.Width], factor*value, v)
		} else {
			s.Values[j] += factor * value * value
		}
	}
}

// pick returns the matrix of some columns.
func (s spread) pick(columns []int) spread {
	if !s.full() {
		return spread{len(columns), pick(s.Values, columns)}
	}
	picked := spread{Width: len(columns)}
	for _, j := range columns {
		picked.Values = append(picked.Values, pick(s.Values[j*s.Width:], columns)...)
	}
	return picked
}

func pick[T any](values []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = values[index]
	}
	return picked
}

// ridge is the share by which the diagonal is raised, so that rounding cannot make a matrix singular.
const ridge = 1e-11

// cholesky returns the upper triangular U with s = UᵀU, for a full matrix. It fails only for a
// matrix that is not a covariance.
func (s spread) cholesky() (upper blas64.Triangular, ok bool) {
	values := slices.Clone(s.Values)
	for j := range s.Width {
		values[j*s.step()] *= 1 + ridge
	}
	return lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: s.Width, Stride: s.Width, Data: values})
}

func (s spread) logDet() float64 {
	if s.full() {
		upper, _ := s.cholesky()
		return choleskyLogDet(upper)
	}
	logs := make([]float64, s.Width)
	vec.Log(logs, s.Values)
	return vec.Sum(logs)
}

func choleskyLogDet(upper blas64.Triangular) (logDet float64) {
	for j := range upper.N {
		logDet += 2 * math.Log(upper.Data[j*upper.Stride+j])
	}
	return logDet
}

// invert returns the inverse and the logarithm of the determinant.
func (s spread) invert() (inverse spread, logDet float64) {
	if !s.full() {
		inverse = newSpread(s.Width, false)
		for j, value := range s.Values {
			inverse.Values[j] = 1 / value
		}
		return inverse, s.logDet()
	}
	upper, _ := s.cholesky()
	logDet = choleskyLogDet(upper)
	lapack64.Potri(upper)
	for i := range s.Width {
		for j := range i {
			upper.Data[i*s.Width+j] = upper.Data[j*s.Width+i]
		}
	}
	return spread{s.Width, upper.Data}, logDet
}

// apply sets dst to the matrix times v.
func (s spread) apply(dst, v []float64) {
	if s.full() {
		vec.MatVec(dst, vec.View(s.Width, s.Width, s.Values), v)
	} else {
		vec.Mul(dst, s.Values, v)
	}
}
