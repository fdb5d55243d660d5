package roads

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// base is a log-normal or gamma distribution of a pace. Its methods take the pace's logarithm.
type base struct {
	_     struct{} `cbor:",toarray"`
	Gamma bool
	// Shape is the standard deviation of the logarithm, or the gamma's shape.
	Shape         float64
	Mean, MeanLog float64
	// LogScale is the constant term of logDensity.
	LogScale float64
}

func logNormal(meanLog, deviation float64) base {
	return base{
		Shape: deviation, Mean: math.Exp(meanLog + deviation*deviation/2), MeanLog: meanLog,
		LogScale: -math.Log(deviation * math.Sqrt(2*math.Pi)),
	}
}

func gamma(shape, mean float64) base {
	logRate := math.Log(shape / mean)
	return base{Gamma: true, Shape: shape, Mean: mean, MeanLog: mathext.Digamma(shape) - logRate, LogScale: shape*logRate - logGamma(shape)}
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// fitBase fits equations 4.2 to 4.4. Tied values would give no spread, so it is at least that of a
// log-normal with the given deviation.
func fitBase(logPaces []float64, isGamma bool, leastDeviation float64) base {
	count := float64(len(logPaces))
	mean, meanLog, squares := 0.0, 0.0, 0.0
	for _, x := range logPaces {
		mean, meanLog = mean+math.Exp(x)/count, meanLog+x/count
	}
	if isGamma {
		return gamma(gammaShape(max(math.Log(mean)-meanLog, leastDeviation*leastDeviation/2)), mean)
	}
	for _, x := range logPaces {
		squares += (x - meanLog) * (x - meanLog)
	}
	return logNormal(meanLog, min(max(math.Sqrt(squares/max(count-1, 1)), leastDeviation), 5))
}

// gammaShape solves log α − ψ(α) = gap by Newton steps on 1/α, in which the left side is nearly linear.
func gammaShape(gap float64) float64 {
	shape := (3 - gap + math.Sqrt((gap-3)*(gap-3)+24*gap)) / (12 * gap)
	for range 3 {
		miss := math.Log(shape) - mathext.Digamma(shape) - gap
		shape = 1 / (1/shape + miss/(shape-shape*shape*mathext.Zeta(2, shape)))
	}
	return shape
}

// safetyNet holds a sliver of every distribution, so that no time is ever impossible.
var safetyNet = logNormal(0, 2.5)

const safetyShare = 1e-4

func (b *base) rate() float64 { return b.Shape / b.Mean }

// logDensity is the density of the pace's logarithm x. pace is eˣ.
func (b *base) logDensity(x, pace float64) float64 {
	if b.Gamma {
		return b.LogScale + b.Shape*x - b.rate()*pace
	}
	score := (x - b.MeanLog) / b.Shape
	return b.LogScale - score*score/2
}

func (b *base) cdf(x float64) float64 {
	if b.Gamma {
		return mathext.GammaIncReg(b.Shape, b.rate()*math.Exp(x))
	}
	return normalCDF((x - b.MeanLog) / b.Shape)
}

// meanAbove returns the part of the mean that comes from paces above eˣ.
func (b *base) meanAbove(x float64) float64 {
	if b.Gamma {
		return b.Mean * mathext.GammaIncRegComp(b.Shape+1, b.rate()*math.Exp(x))
	}
	return b.Mean * normalCDF(b.Shape-(x-b.MeanLog)/b.Shape)
}

func (b *base) draw(random *rand.Rand) float64 {
	if b.Gamma {
		return distuv.Gamma{Alpha: b.Shape, Beta: b.rate(), Src: random}.Rand()
	}
	return math.Exp(b.MeanLog + b.Shape*random.NormFloat64())
}

// overlap integrates the product of two densities of the same family over the pace's logarithm.
func (b *base) overlap(other *base) float64 {
	if b.Gamma {
		shape := b.Shape + other.Shape
		return math.Exp(b.LogScale + other.LogScale + logGamma(shape) - shape*math.Log(b.rate()+other.rate()))
	}
	variance, distance := b.Shape*b.Shape+other.Shape*other.Shape, b.MeanLog-other.MeanLog
	return math.Exp(-distance*distance/(2*variance)) / math.Sqrt(2*math.Pi*variance)
}

func (b *base) valid() bool {
	return b.Shape > 0 && b.Mean > 0 && !math.IsNaN(0*(b.Shape+b.Mean+b.MeanLog+b.LogScale))
}

func normalCDF(score float64) float64 { return math.Erfc(-score/math.Sqrt2) / 2 }

func normalQuantile(chance float64) float64 { return distuv.UnitNormal.Quantile(chance) }
