package customers

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/habitcast/habitcast/internal/vec"
)

// shocks are the errors that all customers share, and that no number of customers averages out.
// Each is a variance of the log rate.
type shocks struct {
	Parameters float64 // from the estimates: on average, the number of weights over the number of occasions
	Weekly     float64 // new each week
	Drift      float64 // added each week, and kept
}

// variance returns that of the mean log rate between two times, in weeks from the start of a forecast.
func (s shocks) variance(from, to float64) float64 {
	return s.Parameters + s.Weekly/max(to-from, 1./7) + s.Drift*(from+(to-from)/3)
}

// measureShocks takes the weekly shock from how far weeks strayed from the fit, beyond chance.
// Until a backtest says more, a share of it is taken to last.
func measureShocks(l ledger, noise float64, weights int) shocks {
	s := shocks{Parameters: min(1, float64(1+weights)*noise/max(1, vec.Sum(l.Observed)))}
	observed, expected, days := byWeek(l.Observed), byWeek(l.Expected), 1.0
	if len(observed) < 6 {
		observed, expected, days = l.Observed, l.Expected, 7
	}
	excess, scale := 0.0, 0.0
	for i, mean := range expected {
		excess += (observed[i]-mean)*(observed[i]-mean) - noise*mean
		scale += mean * mean
	}
	if excess > 0 && scale > 0 {
		s.Weekly = math.Log1p(excess/scale) / days
	}
	const lastingShare = 0.1
	s.Drift = s.Weekly * lastingShare
	return s
}

// learnDrift weighs the assumed drift equally with what the total of a backtest over some weeks suggests.
func (s *shocks) learnDrift(backtest totals, weeks float64) {
	observed, expected := vec.Sum(backtest.ActualCounts), vec.Sum(backtest.Counts)
	if observed == 0 || expected == 0 {
		return
	}
	miss := math.Log(observed / expected)
	explained := s.Weekly/weeks + backtest.Variance/(expected*expected)
	const leastWeeks = 4 // a shorter backtest shows a level more than a drift
	s.Drift = (s.Drift + max(0, miss*miss-explained)/(max(weeks, leastWeeks)/3)) / 2
}

// band returns the interval of a total, given its variance if customers were independent.
func (s shocks) band(mean, variance, from, to float64) (low, high float64) {
	if mean <= 0 {
		return 0, 0
	}
	variance += mean * mean * math.Expm1(min(s.variance(from, to), 4))
	if variance <= 0 {
		return mean, mean
	}
	gamma := distuv.Gamma{Alpha: mean * mean / variance, Beta: mean / variance}
	if !(gamma.Alpha >= 0.02) { // nearly always nothing, which the quantile function cannot take
		return 0, 0
	}
	return math.Round(gamma.Quantile(lowShare)), math.Round(gamma.Quantile(highShare))
}

// Independence checks whether customers act independently, by the daily totals of a response
// (Takahashi 2014, section 5.2.1).
type Independence struct {
	// Dispersion is the variance of daily totals about the fit, over what chance alone gives.
	Dispersion float64 `json:"dispersion"`
	// Autocorrelation is the correlation of one day's residual with the next day's.
	Autocorrelation float64 `json:"autocorrelation"`
	// Rejected says that either is more than three standard errors above its value under independence.
	Rejected bool `json:"rejected"`
}

func checkIndependence(l ledger, noise float64) (check Independence) {
	var residuals []float64
	for d, mean := range l.Expected {
		if mean >= 1 {
			residuals = append(residuals, (l.Observed[d]-mean)/math.Sqrt(noise*mean))
		}
	}
	const leastDays = 10
	days := float64(len(residuals))
	if days < leastDays {
		return check
	}
	check.Dispersion = vec.Dot(residuals, residuals) / days
	if correlation := stat.Correlation(residuals[1:], residuals[:len(residuals)-1], nil); !math.IsNaN(correlation) {
		check.Autocorrelation = correlation
	}
	check.Rejected = check.Dispersion > 1+3*math.Sqrt(2/days) || check.Autocorrelation > 3/math.Sqrt(days)
	return check
}
