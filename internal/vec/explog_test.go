package vec

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func precise(x float64) *big.Float { return big.NewFloat(x).SetPrec(160) }

// preciseExp sums the series for x/2²⁰ and squares the sum twenty times.
func preciseExp(x float64) *big.Float {
	const halvings = 20
	small := precise(x)
	small.SetMantExp(small, -halvings)
	total, term := precise(1), precise(1)
	for n := 1.0; n < 12; n++ {
		total.Add(total, term.Quo(term.Mul(term, small), precise(n)))
	}
	for range halvings {
		total.Mul(total, total)
	}
	return total
}

func lastPlace(x float64) float64 { return math.Nextafter(math.Abs(x), math.Inf(1)) - math.Abs(x) }

// allowedError is in units of the last place. The twins inherit the error of package math.
func allowedError() float64 {
	if active == setGo {
		return 2
	}
	return 1.1
}

func TestExpAgainstExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	x := []float64{709.78, 709.5, -708.5, -740, -745, 0, 1e-300}
	for range 1500 {
		x = append(x, random.NormFloat64(), 1454*random.Float64()-745)
	}
	forEachSet(t, func(t *testing.T) {
		got := make([]float64, len(x))
		Exp(got, x)
		for i, y := range got {
			difference := precise(y).Sub(precise(y), preciseExp(x[i]))
			if units, _ := difference.Quo(difference, precise(lastPlace(y))).Float64(); !(math.Abs(units) <= allowedError()) {
				t.Errorf("exp(%v) = %v is off by %.2f units", x[i], y, units)
			}
		}
	})
}

func TestLogAgainstExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	x := []float64{5e-324, 1e-310, 0x1p-1022, math.MaxFloat64, 1 - 0x1p-53, 1 + 0x1p-52, math.Sqrt2}
	for range 1500 {
		x = append(x, 0.5+1.5*random.Float64(), math.Float64frombits(random.Uint64N(0x7ff<<52)))
	}
	forEachSet(t, func(t *testing.T) {
		got := make([]float64, len(x))
		Log(got, x)
		for i, y := range got {
			ratio := preciseExp(y)
			ratio.Quo(ratio, precise(x[i])) // exp(y)/x − 1 is the error of y, to first order
			if excess, _ := ratio.Sub(ratio, precise(1)).Float64(); !(math.Abs(excess) <= allowedError()*lastPlace(y)) {
				t.Errorf("log(%v) = %v is off by %.2f units", x[i], y, excess/lastPlace(y))
			}
		}
	})
}

func TestExpAndLogAtTheirLimits(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	forEachSet(t, func(t *testing.T) {
		x := []float64{nan, inf, -inf, 0, 709.79, -745.2, 1e300, -1e300}
		Exp(x, x)
		requireClose(t, "Exp", x, []float64{nan, inf, 0, 1, inf, 0, inf, 0}, 0)
		x = []float64{nan, inf, -inf, 0, math.Copysign(0, -1), 1, -1, -5e-324}
		Log(x, x)
		requireClose(t, "Log", x, []float64{nan, inf, nan, -inf, -inf, 0, nan, nan}, 0)
	})
}
