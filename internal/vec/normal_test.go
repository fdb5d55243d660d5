package vec

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestNormalCDFMatchesGonum(t *testing.T) {
	x := []float64{0, math.Inf(-1), math.Inf(1), -1e200, 1e200}
	for v := -40.0; v < 40; v += 0.0137 {
		x = append(x, v)
	}
	forEachSet(t, func(t *testing.T) {
		got := guarded(t, x)
		NormalCDF(got, got)
		for i, v := range x {
			want := distuv.UnitNormal.CDF(v)
			if miss := math.Abs(got[i] - want); !(miss <= 1e-14) || v > -7 && miss > 1e-8*want {
				t.Fatalf("Φ(%g) is %g, not %g", v, got[i], want)
			}
		}
	})
}
