package chains

import (
	"math"
	"slices"
)

// Valid reports whether a chain that was read from a file is safe to use.
func (g *Global) Valid() bool {
	size, pairs := g.Size, len(g.Next)
	return size > 1 && size <= int(Break) && ValidRows(g.Starts, g.Next, size) && len(g.Starts) == size+1 &&
		Weights(g.Counts, pairs) && Weights(g.Own, pairs) && Positive(g.Rest, size) && Weights(g.First, size) &&
		Weights(g.Background, size) && g.Background[size-1] > 0 && Weights(g.Endings, size*lengthClasses)
}

// Valid reports whether bases that were read from a file are safe to use with a valid chain.
func (b *Bases) Valid(g *Global) bool {
	components := len(b.Prior)
	return b.Method >= SingleCause && b.Method <= Variational && components > 0 && components <= MaxComponents &&
		Positive(b.Prior, components) && Weights(b.Own, len(g.Next)*components) &&
		Positive(b.Rest, g.Size*components) && Weights(b.Visits, g.Size*components)
}

// ValidRows reports whether starts cuts up next, and next holds symbols below size.
func ValidRows(starts []int32, next []Symbol, size int) bool {
	return len(starts) > 0 && starts[0] == 0 && slices.IsSorted(starts) && int(starts[len(starts)-1]) == len(next) &&
		(len(next) == 0 || int(slices.Max(next)) < size)
}

// Weights reports whether there are so many values, all finite and none negative.
func Weights(values []float64, count int) bool {
	return len(values) == count && !slices.ContainsFunc(values, func(v float64) bool { return !(v >= 0 && v <= math.MaxInt64) })
}

// Positive is Weights, with no value of zero.
func Positive(values []float64, count int) bool {
	return Weights(values, count) && !slices.Contains(values, 0)
}
