package roads

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"pgregory.net/rapid"

	"github.com/habitcast/habitcast/internal/property"
	"github.com/habitcast/habitcast/internal/simulated/city"
	"github.com/habitcast/habitcast/roads/network"
)

func TestGammaShapeSolvesItsEquation(t *testing.T) {
	for _, shape := range []float64{0.05, 0.4, 1, 7, 5000} {
		near(t, "the ratio of shapes", gammaShape(math.Log(shape)-mathext.Digamma(shape))/shape, 1, 1e-6)
	}
}

func TestShortKeepsItsPrecision(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		if value := math.Exp2(rapid.Float64Range(-14, 17.9).Draw(t, "power")); math.Abs(lengthen(shorten(value))/value-1) > 1.0/4000 {
			t.Fatalf("%v became %v", value, lengthen(shorten(value)))
		}
	})
}

func TestDistributionsAgreeWithQuadrature(t *testing.T) {
	mixed := func(a, b base) Distribution {
		return Distribution{free: 3, weights: []float64{0.7, 0.3 - safetyShare, safetyShare}, bases: []base{a, b, safetyNet}}
	}
	for name, d := range map[string]Distribution{
		"gammas": mixed(gamma(30, 1), gamma(2, 4)), "log-normals": mixed(logNormal(0, 0.1), logNormal(1.5, 0.5)), "fitted": townModel().Link(0, wednesday(8.2)),
	} {
		t.Run(name, func(t *testing.T) {
			mass := func(x float64) float64 { return math.Exp(x) * d.Density(math.Exp(x)) }
			moment := func(x float64) float64 { return math.Exp(x) * mass(x) }
			near(t, "the total", integral(-12, 22, mass), 1, 1e-5)
			near(t, "the ratio of means", integral(-12, 22, moment)/d.Mean(), 1, 1e-4)
			random := rand.New(rand.NewPCG(1, 2))
			for _, chance := range []float64{1e-6, 0.05, 0.5, 0.9, 0.999} {
				quantile, below := d.Quantile(chance), 0.0
				near(t, "the CDF at a quantile", d.CDF(quantile), chance, 1e-4)
				near(t, "the mass below it", integral(-12, math.Log(quantile), mass), chance, 2e-4)
				near(t, "the ratio of tail means", integral(math.Log(quantile), 22, moment)/(1-chance)/d.TailMean(chance), 1, 2e-3)
				for range 4000 {
					if d.Draw(random) < quantile {
						below++
					}
				}
				near(t, "the share of draws below it", below/4000, chance, 0.025)
			}
		})
	}
}

func TestDivergenceAgreesWithQuadrature(t *testing.T) {
	// The second gamma's shape is below ½, where the divergence on plain time is infinite.
	for _, bases := range [][]base{{gamma(30, 1), gamma(0.4, 4)}, {logNormal(0, 0.1), logNormal(1.5, 0.5)}} {
		d := Distribution{free: 1, weights: []float64{0.7, 0.3, 0}, bases: append(bases, safetyNet)}
		simple := matchMoments(d.weights[:2], []*base{&bases[0], &bases[1]})
		product := func(fromMixture int) float64 {
			return integral(-40, 8, func(x float64) float64 {
				return math.Exp(float64(fromMixture)*d.logDensityOfLog(x) + float64(2-fromMixture)*simple.logDensity(x, math.Exp(x)))
			})
		}
		near(t, "the divergence", d.Divergence(), -math.Log(product(1)/math.Sqrt(product(2)*product(0))), 1e-5)
		d.weights = []float64{1, 0, 0}
		near(t, "that of a single base", d.Divergence(), 0, 1e-9)
	}
}

func TestDiffusionAgreesWithAMatrixPower(t *testing.T) {
	const spread = 3
	net := must(city.Streets(3, 1))
	size := net.Links()
	direction := func(link int) float64 {
		from, to := net.Ends(network.Link(link))
		east, north := net.Position(from).Toward(net.Position(to))
		return math.Atan2(north, east)
	}
	adjacency, degrees := mat.NewDense(size, size, nil), make([]float64, size)
	for i := range size {
		for j := range size {
			if net.Meet(network.Link(i), network.Link(j)) || net.Meet(network.Link(j), network.Link(i)) {
				adjacency.Set(i, j, (1+math.Cos(direction(i)-direction(j)))/2)
				degrees[i] += adjacency.At(i, j)
			}
		}
	}
	var kernel mat.Dense
	adjacency.Apply(func(i, j int, weight float64) float64 {
		if i == j {
			return 1 - spread/8.0
		}
		return spread / 8.0 * weight / math.Sqrt(degrees[i]*degrees[j])
	}, adjacency)
	kernel.Pow(adjacency, 8)
	graph := newLinkGraph(net)
	for i := range size {
		row := make([]float64, size)
		for _, reached := range graph.diffuse(nil, network.Link(i), spread) {
			row[reached.link] = reached.weight
		}
		for j, got := range row {
			near(t, "a similarity", got, kernel.At(i, j), 1.2*leastSimilarity)
		}
	}
}

func TestGradientsAgreeWithDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	fill := func(values []float64) []float64 {
		for i := range values {
			values[i] = 0.05 + random.Float64()/4
		}
		return values
	}
	var l lesson
	for _, values := range [][]float32{l.cues[:], l.totals[:], l.densities[:]} {
		convert(values, fill(make([]float64, len(values))))
	}
	trip, standard := tripCase{start: middleOf(8) + 900, logSeconds: 2}, shapeCase{score: 0.7}
	for _, values := range [][]float64{trip.traits[:], trip.parts[:], standard.features[:]} {
		fill(values)
	}
	var pinball quantileLoss
	fill(pinball.chances[:])
	fill(pinball.weights[:])
	for size, loss := range map[int]func(gradient, at []float64) float64{
		experts * cues:  func(gradient, at []float64) float64 { return gateLoss(gradient, at, []lesson{l}) },
		parameters:      func(gradient, at []float64) float64 { return trip.addLoss(gradient, new(tripWeightsOf(at))) },
		shapeParameters: func(gradient, at []float64) float64 { return pinball.add(gradient, at, &standard) },
	} {
		at, gradient := fill(make([]float64, size)), make([]float64, size)
		loss(gradient, at)
		for i, want := range fd.Gradient(nil, func(x []float64) float64 { return loss(make([]float64, size), x) }, at, &fd.Settings{Formula: fd.Central}) {
			near(t, "a derivative", gradient[i], want, 1e-5)
		}
	}
}

func TestArrivalAgreesWithItsQuantiles(t *testing.T) {
	a := townModel().Arrival([]Step{{0, 130, 0}, {4, 130, 1e9 * 60}}, wednesday(8))
	beyond := func(chance float64) float64 {
		from := max(normalQuantile(chance), -8)
		return integral(from, 8, func(z float64) float64 { return a.Quantile(normalCDF(z)) * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) }) / (1 - chance)
	}
	near(t, "the mean", a.Mean(), beyond(0), 0.01)
	for _, chance := range []float64{0.01, 0.5, 0.93} {
		near(t, "the CDF at a quantile", a.CDF(a.Quantile(chance)), chance, 1e-9)
		near(t, "a tail mean", a.TailMean(chance), beyond(chance), 0.01)
	}
	if !slices.IsSorted(a.logSeconds[:]) || a.Quantile(0) < 60 {
		t.Errorf("the quantiles cross, or leave out the dwell: %v", a)
	}
}

func TestEntropicPremiumAgreesWithTheGammasClosedForm(t *testing.T) {
	d := Distribution{free: 60, weights: []float64{1}, bases: []base{gamma(25, 1)}}
	near(t, "the premium", Risk{Entropic, 1}.premium(d), -60*25*math.Log(1-1.0/25)-60, 0.06)
	if premium := (Risk{Entropic, 1000}).premium(d); !(premium < d.Quantile(0.999)-59) {
		t.Errorf("past the gamma's rate the premium is %v", premium)
	}
}
