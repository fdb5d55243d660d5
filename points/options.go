package points

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// ClusterOptions are the settings of [Cluster]. The zero value is the recommended setting.
type ClusterOptions struct {
	Selection
	// Clusters asks for that many clusters. By default the evidence decides.
	Clusters int
	// Shape fixes the shape of the clusters. By default the evidence decides.
	Shape Shape
	// Method says how far to go. The default is [Search].
	Method Method
	// Bandwidth is the standard deviation of every exemplar kernel, in the units of the columns.
	// By default columns are scaled and each kernel takes its width from its neighbours (3.7).
	Bandwidth float64
	// RoughClusters, ξ in (3.7), makes a kernel's neighbours 1/ξ of the rows. The default is 30,
	// or less for tables of under 150 rows.
	RoughClusters int
	// Tempering, β in (3.9), lies in (0, 1]; lower values leave fewer exemplars. By default it is 1
	// with a Bandwidth, and otherwise the evidence chooses among powers of the number of columns.
	Tempering float64
	// Linear keeps every column as it is. By default, amounts and counts with a long tail are put on a
	// log scale if the evidence favours that, and if there is no Bandwidth.
	Linear bool
	// Seed decides which rows of a large table are the candidates and the sample.
	Seed uint64
}

// Shape is the form of the clusters' covariances.
type Shape string

// The shapes, from fewest parameters to most.
const (
	// Spherical clusters are round, each with its own size, in units of the columns that are learnt.
	Spherical Shape = "spherical"
	// Diagonal clusters each have their own spread in each column.
	Diagonal Shape = "diagonal"
	// Full clusters can also be tilted. They need at most [MaxFullColumns] columns.
	Full Shape = "full"
)

// MaxFullColumns is the most columns for which full covariances are tried.
const MaxFullColumns = 128

// Method is a way to cluster. Each does all that the one before it does.
type Method string

// The methods.
const (
	// Exemplars solves the convex problem (3.9) and stops, so the result is a certified optimum.
	Exemplars Method = "exemplars"
	// Refit moves and resizes the kernels (Algorithm 2) and keeps the tempering with the most
	// evidence (Algorithm 3).
	Refit Method = "refit"
	// Search also merges, splits and reshapes the clusters while the evidence rises.
	Search Method = "search"
)

// Check returns an error if a setting is out of range or contradicts another.
func (o ClusterOptions) Check() error {
	switch {
	case o.Clusters < 0 || o.Clusters > MaxClusters:
		return fmt.Errorf("the number of clusters is %d; it must be from 1 to %d", o.Clusters, MaxClusters)
	case !slices.Contains([]Shape{"", Spherical, Diagonal, Full}, o.Shape):
		return fmt.Errorf("there is no shape %q; use spherical, diagonal or full", o.Shape)
	case !slices.Contains([]Method{"", Exemplars, Refit, Search}, o.Method):
		return fmt.Errorf("there is no method %q; use search, refit or exemplars", o.Method)
	case !(o.Bandwidth >= 0 && o.Bandwidth <= MaxValue):
		return fmt.Errorf("the bandwidth is %g; it must be positive and at most %g", o.Bandwidth, MaxValue)
	case o.RoughClusters < 0:
		return fmt.Errorf("the rough number of clusters is %d; it must be positive", o.RoughClusters)
	case !(o.Tempering == 0 || o.Tempering >= leastTempering && o.Tempering <= 1):
		return fmt.Errorf("the tempering is %g; it must be from %g to 1", o.Tempering, leastTempering)
	case !o.searches() && (o.Clusters > 0 || o.Shape != ""):
		return errors.New("only the method search can be given a number of clusters or a shape")
	}
	return nil
}

const leastTempering = 1e-6

func (o ClusterOptions) searches() bool { return o.Method == "" || o.Method == Search }

// neighbours returns the number of rows that set the width of a kernel.
func (o ClusterOptions) neighbours(rows int) int {
	if o.RoughClusters > 0 {
		return int(math.Round(float64(rows) / float64(o.RoughClusters)))
	}
	return max(rows/30, min(5, rows/4))
}

// temperings returns the values of β to try.
func (o ClusterOptions) temperings(width int) []float64 {
	exponents := []float64{-0.5}
	switch {
	case o.Tempering > 0:
		return []float64{o.Tempering}
	case o.Bandwidth > 0:
		return []float64{1}
	case !o.searches():
		exponents = []float64{-1, -0.9, -0.8, -0.7, -0.6, -0.5, -0.4, -0.3, -0.2, -0.1, 0}
	}
	temperings := make([]float64, len(exponents))
	for i, exponent := range exponents {
		temperings[i] = math.Pow(float64(width), exponent)
	}
	return slices.Compact(temperings)
}

// shapes returns the shapes to try.
func (o ClusterOptions) shapes(rows, width int) []Shape {
	// With fewer rows, one tilted cluster can stretch over separate groups at no cost.
	const rowsPerColumn = 3
	switch {
	case o.Shape != "":
		return []Shape{o.Shape}
	case width > 1 && rows < rowsPerColumn*width:
		return []Shape{Spherical, Diagonal}
	}
	return possibleShapes(width)
}

func possibleShapes(width int) []Shape {
	switch {
	case width == 1:
		return []Shape{Spherical}
	case width > MaxFullColumns:
		return []Shape{Spherical, Diagonal}
	}
	return []Shape{Spherical, Diagonal, Full}
}
