package lasso

import "github.com/habitcast/habitcast/internal/vec"

// Spread holds weighted sums of features and of their products.
type Spread struct {
	Mass     float64
	Features []float64
	Products []float64 // row after row; both triangles
}

// NewSpread returns empty sums over the given number of features.
func NewSpread(features int) Spread {
	return Spread{Features: make([]float64, features), Products: make([]float64, features*features)}
}

// Add adds other sums to these.
func (s *Spread) Add(other Spread) {
	if s.Features == nil && other.Features != nil {
		*s = NewSpread(len(other.Features))
	}
	if other.Features != nil {
		s.Mass += other.Mass
		vec.Axpy(s.Features, 1, other.Features)
		vec.Axpy(s.Products, 1, other.Products)
	}
}

// AddRows adds rows of features, each with a weight.
func (s *Spread) AddRows(rows vec.Matrix, weights []float64) {
	products := vec.View(rows.Cols, rows.Cols, s.Products)
	s.Mass += vec.Sum(weights[:rows.Rows])
	vec.AddMatTVec(s.Features, rows, weights[:rows.Rows])
	vec.AddGram(products, rows, weights[:rows.Rows])
	vec.MirrorLower(products)
}

// Covariance returns the weighted covariance matrix of the features.
func (s Spread) Covariance() []float64 {
	n, covariance := len(s.Features), make([]float64, len(s.Products))
	if s.Mass > 0 {
		vec.Axpy(covariance, 1/s.Mass, s.Products)
		for i, sum := range s.Features {
			vec.Axpy(covariance[i*n:(i+1)*n], -sum/s.Mass/s.Mass, s.Features)
		}
	}
	return covariance
}
