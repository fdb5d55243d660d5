package customers

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
)

func TestMedianAgreesWithSorting(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(-9, 9), rapid.Just(1.0)), 1, 80).Draw(t, "values")
		if want := slices.Sorted(slices.Values(values))[len(values)/2]; median(values) != want {
			t.Fatalf("the median is not %v", want)
		}
	})
}
